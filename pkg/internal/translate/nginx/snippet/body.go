package snippet

import (
	"errors"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/filter/compress"
	"lintel.dev/lintel/pkg/internal/filter/limitrate"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/subfilter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// A body is searched for every text at each place, so both are bounded.
const maxSubstitutions, maxSearchBytes = 255, 1024

var substitutions = new(list[subfilter.Rule])

type bodyState struct {
	substitution subfilter.Config
	gzip, brotli coding
	// recoded and paced say that a directive has changed compression, or the pace.
	recoded, paced bool
}

type coding struct {
	compress.Coding
	on bool
}

var bodySection = section{
	title: "Bodies of responses",
	directives: slices.Concat(
		[]directive{
			{
				syntax: "sub_filter TEXT REPLACEMENT", in: anyLevel, read: readSubstitution,
				doc: "Replaces a text, in any letter case, in bodies that the backend has not compressed.",
			},
			{
				syntax: "sub_filter_once on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, once bool) { b.body.substitution.Repeat = !once }),
				doc: "Whether only the first occurrence is replaced, as by default.",
			},
			{
				syntax: "sub_filter_types TYPE ...", in: anyLevel, read: words(mediaType, func(b *builder, types []string) { b.body.substitution.Types = types }),
				doc: "The types to work on beside `text/html`; `*` is all.",
			},
			{
				syntax: "sub_filter_last_modified on|off", in: anyLevel,
				read: setting(value.OnOff, func(b *builder, on bool) { b.body.substitution.KeepValidators = on }),
				doc:  "Keeps `Last-Modified`, and `ETag` as a weak one.",
			},
			{
				syntax: "limit_rate SIZE", in: anyLevel | locationIf, read: readPace,
				doc: "The most bytes a second of each response. It needs `proxy-buffering`.",
			},
			{
				syntax: "limit_rate_after SIZE", in: anyLevel, read: pacing(func(c *limitrate.Config, size int64) { c.After = size }),
				doc: "The bytes that go at full speed first.",
			},
		},
		codingDirectives("gzip", value.Between(1, 9), func(b *builder) *coding { return &b.body.gzip }),
		codingDirectives("brotli", value.Between(0, 11), func(b *builder) *coding { return &b.body.brotli }),
		[]directive{
			{
				syntax: "gzip_disable PATTERN ...", in: anyLevel, doc: "Spares the clients whose `User-Agent` matches.",
				read: words(agent, func(b *builder, agents []model.Pattern) { b.recode().gzip.ExceptAgents = agents }),
			},
			{
				syntax: "gzip_http_version 1.0|1.1", in: anyLevel, doc: "The oldest version of HTTP that gets gzip.",
				read: setting(value.OneOf("1.0", "1.1"), func(b *builder, version string) { b.recode().gzip.HTTP10 = version == "1.0" }),
			},
		},
	),
	route: (*builder).finishBody,
	host:  (*builder).finishCompression,
}

var agent = value.Refine(value.Raw, "regex", "a regular expression", func(source string) (model.Pattern, error) {
	if source == "msie6" {
		source = `MSIE [4-6]\.(?!.*SV1)`
	}
	return value.Compiles(model.Pattern{Source: source, IgnoreCase: true})
})

func codingDirectives(name string, level value.Type[int], of func(*builder) *coding) []directive {
	changed := func(b *builder) *coding {
		b.recode()
		return of(b)
	}
	return []directive{
		{
			syntax: name + " on|off", in: anyLevel, doc: "Turns that compression on or off, with the ConfigMap's settings.",
			read: setting(value.OnOff, func(b *builder, on bool) { changed(b).on = on }),
		},
		{
			syntax: name + "_types TYPE ...", in: anyLevel, doc: "The types to compress beside `text/html`; `*` is all.",
			read: words(mediaType, func(b *builder, types []string) { changed(b).Types = types }),
		},
		{
			syntax: name + "_comp_level NUMBER", in: anyLevel, doc: "The effort.",
			read: setting(level, func(b *builder, n int) { changed(b).Level = n }),
		},
		{
			syntax: name + "_min_length SIZE", in: anyLevel, doc: "Spares responses that are known to be shorter.",
			read: setting(value.Size, func(b *builder, size int64) { changed(b).MinLength = size }),
		},
	}
}

// recode starts from the ConfigMap's compression, for a directive to change.
func (b *builder) recode() *bodyState {
	if defaults := b.site.Defaults; !b.body.recoded {
		b.body.recoded = true
		b.body.gzip, b.body.brotli = coding{defaults.Gzip, defaults.GzipOn}, coding{defaults.Brotli, defaults.BrotliOn}
	}
	return &b.body
}

func (c coding) config() *compress.Coding {
	if !c.on {
		return nil
	}
	return &c.Coding
}

func readSubstitution(r *reader) error {
	texts, err := r.templates(r.Args)
	switch {
	case err != nil:
		return err
	case r.Args[0] == "" || len(r.Args[0]) > maxSearchBytes:
		return errors.New("the text to find must have 1 to " + strconv.Itoa(maxSearchBytes) + " bytes")
	case len(substitutions.in(r.into)) == maxSubstitutions:
		return errors.New("there are more than " + strconv.Itoa(maxSubstitutions))
	}
	substitutions.add(r.into, subfilter.Rule{Find: texts[0], Replace: texts[1]})
	return nil
}

func pacing(apply func(*limitrate.Config, int64)) func(*reader) error {
	return setting(value.Size, func(b *builder, size int64) {
		if !b.onHost {
			b.body.paced = true
			edit(b, func(config *limitrate.Config) { apply(config, size) })
		}
	})
}

func readPace(r *reader) error {
	if r.in == locationIf {
		return r.paceStep(r.Args[0])
	}
	return pacing(func(c *limitrate.Config, size int64) { c.BytesPerSecond = size })(r)
}

// paceStep sets the variable that overrides the route's pace.
func (r *reader) paceStep(text string) error {
	size, err := parse(value.Size, text)
	if err != nil {
		return err
	}
	effects.add(r.snippet.root, effect{apply: func(b *builder) {
		if !b.onHost {
			edit(b, func(*limitrate.Config) {})
		}
	}})
	return r.step(script.Step{Set: &model.NamedValue{Name: limitrate.Variable, Value: model.Literal(strconv.FormatInt(size, 10))}})
}

func (b *builder) finishBody() {
	if config := b.body.substitution; len(substitutions.all(b.scope)) > 0 {
		config.Rules, _ = substitutions.nearest(b.scope)
		config.Types = append([]string{"text/html"}, config.Types...)
		b.set(config)
	}
	if b.body.paced {
		b.recode() // The pace is that of the bytes that travel, so the route must compress them first.
	}
	b.finishCompression()
}

func (b *builder) finishCompression() {
	if b.body.recoded {
		b.set(compress.Config{Gzip: b.body.gzip.config(), Brotli: b.body.brotli.config()})
	}
}
