package nginx

import (
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	enableCORS = &option[bool]{
		name: "enable-cors", in: annotation, kind: value.Bool, fallback: "false",
		doc: "Sets the CORS headers on every response to an allowed origin, and answers its OPTIONS requests with 204 before any authentication.",
	}
	corsOrigins = &option[[]string]{
		// No text may fail to parse, or a mistake would bring in the default.
		name: "cors-allow-origin", in: annotation, kind: value.List(value.Raw), fallback: cors.AnyOrigin, risk: medium,
		doc: "The allowed origins, such as `https://app.example.com`. In `https://*.example.com` the star is one label. A bad entry is skipped.",
	}
	corsMethods = &option[string]{
		name: "cors-allow-methods", in: annotation, kind: corsList("list of methods", `[A-Za-z, ]`), risk: medium,
		fallback: "GET, PUT, POST, DELETE, PATCH, OPTIONS",
		doc:      "Access-Control-Allow-Methods. It informs browsers, and the proxy does not enforce it.",
	}
	corsHeaders = &option[string]{
		name: "cors-allow-headers", in: annotation, kind: corsList("list of header names", `[\w, -]`), risk: medium,
		fallback: "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization",
		doc:      "Access-Control-Allow-Headers. `*` is not accepted.",
	}
	corsExpose = &option[string]{
		name: "cors-expose-headers", in: annotation, kind: corsList("list of header names or *", `[\w, *-]`), risk: medium,
		doc: "Access-Control-Expose-Headers.",
	}
	corsCredentials = &option[bool]{
		name: "cors-allow-credentials", in: annotation, kind: value.Bool, fallback: "true",
		doc: "Sends Access-Control-Allow-Credentials. Browsers ignore it beside the origin `*`.",
	}
	corsMaxAge = &option[int]{
		name: "cors-max-age", in: annotation, kind: value.Int, fallback: "1728000",
		doc: "Access-Control-Max-Age, in seconds.",
	}
)

var corsFeature = feature{
	title:   "CORS",
	options: []declaration{enableCORS, corsOrigins, corsMethods, corsHeaders, corsExpose, corsCredentials, corsMaxAge},
	ingress: func(in *ingress) {
		if !enableCORS.get(in) {
			warnIdle(in, "while "+enableCORS.name+" is not true", corsOrigins, corsMethods, corsHeaders, corsExpose, corsCredentials, corsMaxAge)
			return
		}
		remember(&in.notes, cors.Config{
			Origins: allowedOrigins(in), Methods: corsMethods.get(in), Headers: corsHeaders.get(in), Expose: corsExpose.get(in),
			Credentials: corsCredentials.get(in), MaxAge: corsMaxAge.get(in),
		})
	},
	route: func(r *route) {
		if config, enabled := recall[cors.Config](r.ingress.notes); enabled {
			r.filters.add(config)
		}
	},
}

// corsList is a header's value, kept as it is written.
func corsList(name, characters string) value.Type[string] {
	valid := regexp.MustCompile("^" + characters + "+$")
	return value.Refine(value.Text, name, "a "+name+", with commas between", func(text string) (string, error) {
		if !valid.MatchString(text) {
			return "", value.Not(text, "a "+name)
		}
		return text, nil
	})
}

var (
	validOrigin = regexp.MustCompile(`^([a-z][a-z0-9+.-]*://((\*\.)?[A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(:\d+)?|null)$`)
	// screenedOrigin is what passes ingress-nginx's check. Anything else makes it allow every origin.
	screenedOrigin = regexp.MustCompile(`^([a-z]+://)?(\*\.)?[A-Za-z0-9. -]*(:\d+)?$`)
)

func allowedOrigins(in *ingress) (origins []string) {
	written := corsOrigins.get(in)
	if slices.Contains(written, cors.AnyOrigin) {
		if len(written) > 1 {
			in.report(corsOrigins.on(in).warning("* allows every origin, whatever else is listed", "remove it, or the others"))
		}
		return []string{cors.AnyOrigin}
	}
	for _, entry := range written {
		if !screenedOrigin.MatchString(entry) && in.flags().EnableAnnotationValidation {
			in.report(corsOrigins.on(in).differing().warning(
				"because of "+value.Quote(entry)+" ingress-nginx allows every origin, and Lintel only those listed", "list every origin that is needed"))
		}
		// A final slash is a common slip, and its meaning is plain.
		if origin := strings.TrimSuffix(entry, "/"); validOrigin.MatchString(origin) {
			origins = append(origins, origin)
		} else {
			in.report(corsOrigins.on(in).warning(value.Quote(entry)+" is not an origin, so it is skipped", "write a scheme and a host, such as https://app.example.com"))
		}
	}
	return origins
}
