package nginx

import (
	"errors"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
	"lintel.dev/lintel/pkg/internal/vars"
)

// logFormat is read as if it stood between single quotes, as it does in
// ingress-nginx. Users rely on that to write \" and to join several strings.
var logFormat = value.Refine(value.Raw, "text with variables", "text with variables such as $status", func(text string) (model.Template, error) {
	if text = strings.TrimRight(text, "\r\n"); strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty")
	}
	words, err := nginxWords("'" + text + "'")
	if err != nil {
		return nil, err
	}
	var format model.Template
	for _, word := range words {
		parts, err := vars.Parse(word, func(name string) bool { return !vars.Builtin(strings.ToLower(name)) })
		if err != nil {
			return nil, err
		}
		format = append(format, parts...)
	}
	return format, nil
})

// skippedURL has either a target or a pattern.
type skippedURL struct {
	target  string
	pattern model.Pattern
}

var skippedURLType = value.Refine(value.Text, "URIs", "a URI, or ~ and a regex", func(text string) (skippedURL, error) {
	text = strings.Trim(text, `"'`)
	source, isPattern := strings.CutPrefix(text, "~")
	if !isPattern {
		return skippedURL{target: text}, nil
	}
	source, star := strings.CutPrefix(source, "*")
	compiled, err := value.Compiles(model.Pattern{Source: source, IgnoreCase: star})
	return skippedURL{pattern: compiled}, err
})

var logDestination = value.Refine(value.Text, "path", "an absolute path, or syslog:server=HOST:PORT", func(text string) (accesslog.Destination, error) {
	if parameters, isSyslog := strings.CutPrefix(text, "syslog:"); isSyslog {
		syslog, err := parseSyslog(parameters)
		return accesslog.Destination{Syslog: syslog}, err
	}
	// ingress-nginx's image links its two log files to the standard streams.
	switch file := path.Clean(text); file {
	case "/var/log/nginx/access.log", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/proc/1/fd/1":
		return accesslog.Destination{}, nil
	case "/var/log/nginx/error.log", "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2", "/proc/1/fd/2":
		return accesslog.Destination{Stderr: true}, nil
	default:
		if !path.IsAbs(file) {
			return accesslog.Destination{}, value.Not(text, "an absolute path")
		}
		return accesslog.Destination{File: file}, nil
	}
})

// These are in the order of their numbers in RFC 3164, under nginx's names.
var (
	syslogFacilities = strings.Fields("kern user mail daemon auth intern lpr news uucp clock authpriv ftp ntp audit alert cron " +
		"local0 local1 local2 local3 local4 local5 local6 local7")
	syslogSeverities = strings.Fields("emerg alert crit error warn notice info debug")
)

func syslogPriority(facility, severity string) int {
	return slices.Index(syslogFacilities, facility)*len(syslogSeverities) + slices.Index(syslogSeverities, severity)
}

// syslogTo has nginx's defaults, which the receiver's rules were written for.
func syslogTo(address string) accesslog.Syslog {
	return accesslog.Syslog{Address: address, Priority: syslogPriority("local7", "info"), Tag: "nginx"}
}

func parseSyslog(parameters string) (syslog accesslog.Syslog, err error) {
	syslog = syslogTo("")
	facility, severity := "local7", "info"
	for parameter := range strings.SplitSeq(parameters, ",") {
		switch name, text, _ := strings.Cut(parameter, "="); name {
		case "server":
			syslog.Address, err = syslogAddress(text)
		case "facility":
			facility, err = value.OneOf(syslogFacilities...).Parse(text)
		case "severity":
			severity, err = value.OneOf(syslogSeverities...).Parse(text)
		case "tag":
			syslog.Tag, err = value.HeaderName.Parse(text)
		case "nohostname":
			syslog.NoHostname = true
		default:
			err = value.Not(parameter, "a parameter of syslog")
		}
		if err != nil {
			return syslog, err
		}
	}
	if syslog.Address == "" {
		return syslog, errors.New("syslog: lacks server=")
	}
	syslog.Priority = syslogPriority(facility, severity)
	return syslog, nil
}

func syslogAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "514"
	}
	if _, err := value.Port.Parse(port); err != nil || host == "" {
		return "", value.Not(text, "a host with an optional UDP port")
	}
	return net.JoinHostPort(host, port), nil
}

// logBatching is what nginx's access_log takes after the format. Zero is the default.
type logBatching struct {
	bytes, gzipLevel int
	delay            time.Duration
}

var logParameters = value.Refine(value.Words(value.Text), "parameters", "parameters such as buffer=16k flush=1s", parseLogBatching)

func parseLogBatching(parameters []string) (batching logBatching, err error) {
	for _, parameter := range parameters {
		switch name, text, hasValue := strings.Cut(parameter, "="); {
		case name == "buffer":
			var size int64
			size, err = value.Size.Parse(text)
			batching.bytes = int(size)
		case name == "flush":
			batching.delay, err = value.Time.Parse(text)
		case name == "gzip" && hasValue:
			batching.gzipLevel, err = value.Between(1, 9).Parse(text)
		case name == "gzip":
			batching.gzipLevel = 1
		default:
			err = value.Not(parameter, "buffer, flush or gzip")
		}
		if err != nil {
			return batching, err
		}
	}
	return batching, nil
}
