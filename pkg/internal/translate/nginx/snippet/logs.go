package snippet

import (
	"cmp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/tracing"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const (
	// usualFormat is ingress-nginx's name for log-format-upstream.
	usualFormat = "upstreaminfo"
	// usualCondition is its variable for skip-access-log-urls.
	usualCondition = "$loggable"
	combinedFormat = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`
)

type logFormat struct {
	name   string
	text   model.Template
	escape accesslog.Escape
}

// log is an access_log. The parts that it shares with the ConfigMap's log are filled in later.
type log struct {
	accesslog.Log
	off                                      bool
	usualFormat, usualDestination, usualSkip bool
}

var (
	logFormats = new(list[logFormat])
	logs       = new(list[log])
	attributes = new(list[model.NamedValue])
)

var logSection = section{
	title: "Logs and traces",
	directives: []directive{
		{
			syntax: "log_format NAME [escape=default|json|none] TEXT ...", in: HTTP, declares: true, read: readLogFormat,
			doc: "Declares a format. `upstreaminfo` and `combined` exist already.",
		},
		{
			syntax: "access_log off|PATH [FORMAT] [PARAMETER ...]", in: anyLevel | locationIf | Auth, read: readLog,
			doc: "Turns the log off, or replaces it; `if=` is a condition. An Ingress writes to the controller's log, whatever file it names. An `if` block can only turn it off.",
		},
		{
			syntax: "opentelemetry_attribute NAME TEXT", in: anyLevel, read: readAttribute,
			doc: "Adds an attribute to the spans of routes that are traced.",
		},
		{
			syntax: "opentelemetry off", in: Location, read: setting(value.OneOf("off"), func(b *builder, _ string) { b.Filters = without(b.Filters, tracing.Config{}) }),
			doc: "Records no spans.",
		},
	},
	route: func(b *builder) {
		b.finishLogs()
		if config, traced := current[tracing.Config](b); traced {
			config.Attributes = attributes.all(b.scope)
			b.set(config)
		}
	},
	host: (*builder).finishLogs,
}

func readLogFormat(r *reader) (err error) {
	format, texts := logFormat{name: r.Args[0]}, r.Args[1:]
	if escape, given := strings.CutPrefix(texts[0], "escape="); given {
		if escape, err = parse(value.OneOf("default", "json", "none"), escape); err != nil {
			return err
		}
		format.escape, texts = accesslog.Escape(strings.TrimPrefix(escape, "default")), texts[1:]
	}
	for _, text := range texts {
		parts, err := r.openTemplate(text)
		if err != nil {
			return err
		}
		format.text = append(format.text, parts...)
	}
	logFormats.add(r.into, format)
	return nil
}

func readLog(r *reader) error {
	switch off := r.Args[0] == "off" || r.Args[0] == "/dev/null"; {
	case off && r.in == locationIf:
		return r.step(script.Step{NoLog: true})
	case r.in == locationIf:
		return mistake("inside an if it can only be off", "use its parameter if=")
	case off:
		logs.add(r.into, log{off: true})
		return nil
	}
	var l log
	name, parameters := "combined", r.Args[1:]
	if len(parameters) > 0 {
		name, parameters = parameters[0], parameters[1:]
	}
	given, err := options(parameters, "if", "buffer", "flush", "gzip")
	if err != nil {
		return err
	}
	if l.usualSkip = given["if"] == usualCondition && r.snippet.variables["loggable"] == ""; !l.usualSkip {
		l.If, err = r.template(given["if"])
	}
	batching := slices.DeleteFunc(slices.Clone(parameters), func(parameter string) bool { return strings.HasPrefix(parameter, "if=") })
	if err = cmp.Or(err, r.logFormat(&l, name), r.logDestination(&l, batching)); err == nil {
		logs.add(r.into, l)
	}
	return err
}

func (r *reader) logFormat(l *log, name string) (err error) {
	switch name {
	case usualFormat:
		l.usualFormat = true
	case "combined":
		l.Format, err = r.template(combinedFormat)
	default:
		var format logFormat
		format, err = declared(r, logFormats, "log_format", name, func(f logFormat) bool { return f.name == name })
		l.Format, l.Escape = format.text, format.escape
	}
	return err
}

func (r *reader) logDestination(l *log, batching []string) (err error) {
	env := &r.snippet.env
	if l.Destination, err = env.LogDestination(r.Args[0], batching); err != nil || env.Author == filter.Operator {
		return err
	}
	if l.Destination.File != "" || l.Destination.Syslog.Address != "" {
		r.differs("its lines go to the controller's access log, since an Ingress reaches no file or syslog server", "write /dev/stdout")
		l.usualDestination = true
	}
	l.Destination = accesslog.Destination{Stderr: l.Destination.Stderr}
	return nil
}

func readAttribute(r *reader) error {
	text, err := r.template(r.Args[1])
	if err == nil {
		attributes.add(r.into, model.NamedValue{Name: r.Args[0], Value: text})
	}
	return err
}

// finishLogs leaves the levels above the path to the host's filter. An off, the
// annotation's or the ConfigMap's too, outweighs the other lines of its level.
func (b *builder) finishLogs() {
	written, depth := logs.nearest(b.scope)
	_, silenced := current[accesslog.Config](b)
	if depth < 0 || !b.onHost && (depth < pathDepth || silenced && depth == pathDepth) {
		return
	}
	defaults := b.site.Defaults
	if depth == httpDepth {
		written = append([]log{{Log: defaults.Log, off: !defaults.LogOn}}, written...)
	}
	b.set(defaults.logConfig(written))
}

func (d *Defaults) logConfig(written []log) (config accesslog.Config) {
	if slices.ContainsFunc(written, func(l log) bool { return l.off }) {
		return config
	}
	usual := d.Log
	for _, l := range written {
		if l.usualFormat {
			l.Format, l.Escape = usual.Format, usual.Escape
		}
		if l.usualDestination {
			l.Destination = usual.Destination
		}
		if l.usualSkip {
			l.SkipTargets, l.SkipPatterns = usual.SkipTargets, usual.SkipPatterns
		}
		config.Logs = append(config.Logs, l.Log)
	}
	return config
}
