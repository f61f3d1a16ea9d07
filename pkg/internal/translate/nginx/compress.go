package nginx

import (
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/compress"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const compressibleTypes = "application/atom+xml application/javascript application/x-javascript application/json " +
	"application/rss+xml application/vnd.ms-fontobject application/x-font-ttf application/x-web-app-manifest+json " +
	"application/xhtml+xml application/xml font/opentype image/svg+xml image/x-icon text/css text/javascript " +
	"text/plain text/x-component"

var (
	mediaType = value.Refine(value.Text, "media type", "a media type such as text/plain", func(text string) (string, error) {
		if text = strings.Trim(text, `"'`); !strings.Contains(text, "/") {
			return "", value.Not(text, "a media type")
		}
		return text, nil
	})
	mediaTypes = value.Words(value.Refine(value.Text, "media types", "a media type such as text/plain, or *", func(text string) (string, error) {
		if strings.Trim(text, `"'`) == "*" {
			return "*", nil
		}
		return mediaType.Parse(text)
	}))
	agentPattern = value.Refine(value.Text, "regex", "a regular expression, or msie6", func(text string) ([]model.Pattern, error) {
		switch text {
		case "":
			return nil, nil
		case "msie6":
			text = `MSIE [4-6]\.(?!.*SV1)`
		}
		compiled, err := value.Compiles(model.Pattern{Source: text, IgnoreCase: true})
		return []model.Pattern{compiled}, err
	})
)

var (
	useGzip = &option[bool]{
		name: "use-gzip", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Compresses responses with status 200, 403 or 404 for clients that accept gzip, from HTTP/1.1 on.",
	}
	gzipLevel = &option[int]{
		name: "gzip-level", in: configMap, kind: value.Between(1, 9), fallback: "1",
		doc: "The effort of gzip, from 1 to 9.",
	}
	gzipMinLength = &option[int]{
		name: "gzip-min-length", in: configMap, kind: value.Count, fallback: "256",
		doc: "Responses with a smaller Content-Length get no gzip.",
	}
	gzipTypes = &option[[]string]{
		name: "gzip-types", in: configMap, kind: mediaTypes, fallback: compressibleTypes,
		doc: "The content types that get gzip, or `*` for all. `text/html` always does.",
	}
	gzipDisable = &option[[]model.Pattern]{
		name: "gzip-disable", in: configMap, kind: agentPattern,
		doc: "Clients whose User-Agent matches, in any letter case, get no gzip.",
	}
	enableBrotli = &option[bool]{
		name: "enable-brotli", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Compresses responses with Brotli, in preference to gzip, for clients that accept it.",
	}
	brotliLevel = &option[int]{
		name: "brotli-level", in: configMap, kind: value.Between(0, 11), fallback: "4",
		doc: "The effort of Brotli, from 0 to 11.",
	}
	brotliMinLength = &option[int]{
		name: "brotli-min-length", in: configMap, kind: value.Count, fallback: "20",
		doc: "Responses with a smaller Content-Length get no Brotli.",
	}
	brotliTypes = &option[[]string]{
		name: "brotli-types", in: configMap, kind: mediaTypes, fallback: "application/xml+rss " + compressibleTypes,
		doc: "The content types that get Brotli, or `*` for all. `text/html` always does.",
	}
)

var compressFeature = feature{
	title: "Compression",
	options: []declaration{
		useGzip, gzipLevel, gzipMinLength, gzipTypes, gzipDisable,
		enableBrotli, brotliLevel, brotliMinLength, brotliTypes,
	},
	settings: func(s *settings) {
		for _, key := range []*option[[]string]{gzipTypes, brotliTypes} {
			for _, entry := range key.get(s) {
				if strings.ContainsAny(entry, ",;*") && entry != "*" {
					s.report(key.on(s).warning("no response has the type "+value.Quote(entry), "write whole types between spaces, or only *"))
				}
			}
		}
		if config := globalCompression(s); config != (compress.Config{}) {
			s.filters.add(config)
		}
	},
}

func globalCompression(h holder) (config compress.Config) {
	if useGzip.get(h) {
		config.Gzip = gzipCoding(h)
	}
	if enableBrotli.get(h) {
		config.Brotli = brotliCoding(h)
	}
	return config
}

func gzipCoding(h holder) *compress.Coding {
	return &compress.Coding{Level: gzipLevel.get(h), MinLength: int64(gzipMinLength.get(h)), Types: gzipTypes.get(h), ExceptAgents: gzipDisable.get(h)}
}

func brotliCoding(h holder) *compress.Coding {
	return &compress.Coding{Level: brotliLevel.get(h), MinLength: int64(brotliMinLength.get(h)), Types: brotliTypes.get(h), HTTP10: true}
}
