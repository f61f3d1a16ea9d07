package nginx

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	enableAccessLog = &option[bool]{
		name: "enable-access-log", in: annotation, kind: value.Bool, fallback: "true",
		doc: "`false` keeps these paths out of the access log. `true` cannot undo the ConfigMap's `disable-access-log`.",
	}
	disableAccessLog = &option[bool]{
		name: "disable-access-log", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Turns off the access logs of both HTTP and TCP/UDP.",
	}
	disableHTTPAccessLog = &option[bool]{
		name: "disable-http-access-log", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Turns off the access log of HTTP.",
	}
	disableStreamAccessLog = &option[bool]{
		name: "disable-stream-access-log", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Turns off the access log of TCP and UDP services.",
	}
	logDefaultBackend = &option[bool]{
		name: "enable-access-log-for-default-backend", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Logs the requests that no Ingress serves too.",
	}
	skipAccessLogURLs = &option[[]skippedURL]{
		name: "skip-access-log-urls", in: configMap, kind: value.List(skippedURLType),
		doc: "Requests are not logged if their raw path and query equal an entry, or match one that starts with `~` or `~*`.",
	}

	logFormatUpstream = &option[model.Template]{
		name: "log-format-upstream", in: configMap, kind: logFormat,
		fallback: `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" ` +
			`$request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] $upstream_addr ` +
			`$upstream_response_length $upstream_response_time $upstream_status $req_id`,
		doc: "The line that is written for each request.",
	}
	logFormatStream = &option[model.Template]{
		name: "log-format-stream", in: configMap, kind: logFormat,
		fallback: "[$remote_addr] [$time_local] $protocol $status $bytes_sent $bytes_received $session_time",
		doc:      "The line that is written for each TCP or UDP session.",
	}
	logEscapeJSON = &option[bool]{
		name: "log-format-escape-json", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Escapes the values in `log-format-upstream` for JSON strings, and writes an unset one as nothing instead of a dash.",
	}
	logEscapeNone = &option[bool]{
		name: "log-format-escape-none", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Writes the values in `log-format-upstream` as they are. It wins over `log-format-escape-json`.",
	}

	accessLogPath = &option[accesslog.Destination]{
		name: "access-log-path", in: configMap, kind: logDestination, fallback: "/var/log/nginx/access.log",
		doc: "Where both access logs go: a file in the proxy's container, or `syslog:server=HOST:PORT`. The default stands for standard output.",
	}
	httpAccessLogPath = &option[accesslog.Destination]{
		name: "http-access-log-path", in: configMap, kind: logDestination,
		doc: "Replaces `access-log-path` for HTTP.",
	}
	streamAccessLogPath = &option[accesslog.Destination]{
		name: "stream-access-log-path", in: configMap, kind: logDestination,
		doc: "Replaces `access-log-path` for TCP and UDP services.",
	}
	accessLogParams = &option[logBatching]{
		name: "access-log-params", in: configMap, kind: logParameters,
		doc: "`buffer=SIZE` and `flush=TIME` say when a batch of lines is written, and `gzip` or `gzip=LEVEL` compresses it.",
	}
	enableSyslog = &option[bool]{
		name: "enable-syslog", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Sends the access log of HTTP to `syslog-host` over UDP, instead of to its path.",
	}
	syslogHost = &option[string]{
		name: "syslog-host", in: configMap, kind: value.Text,
		doc: "The name or address of the syslog server.",
	}
	syslogPort = &option[uint16]{
		name: "syslog-port", in: configMap, kind: value.Port, fallback: "514",
		doc: "The UDP port of the syslog server.",
	}

	debugConnections = &option[[]netip.Prefix]{
		name: "debug-connections", in: configMap, kind: value.Networks,
		doc: "Each request from these clients is described in the proxy's own log, at level info.",
	}
)

var accessLogFeature = feature{
	title: "Logs",
	options: []declaration{
		enableAccessLog, disableAccessLog, disableHTTPAccessLog, disableStreamAccessLog, logDefaultBackend, skipAccessLogURLs,
		logFormatUpstream, logFormatStream, logEscapeJSON, logEscapeNone,
		accessLogPath, httpAccessLogPath, streamAccessLogPath, accessLogParams, enableSyslog, syslogHost, syslogPort,
		debugConnections,
		notNeeded("error-log-level", configMap, "The ConfigMap config-logging sets the level of the proxy's own log."),
		notNeeded("error-log-path", configMap, "The proxy's own log goes to standard error, and the ConfigMap config-logging sets its level."),
	},
	settings: func(s *settings) {
		requests := accesslog.Config{Logs: requestLogs(s), Debug: debugConnections.get(s)}
		remember(&s.notes, globalLogs(requests.Logs))
		if len(requests.Logs)+len(requests.Debug) > 0 {
			s.filters.add(requests)
		}
		if !disableAccessLog.get(s) && !disableStreamAccessLog.get(s) {
			log := accesslog.Log{Format: logFormatStream.get(s), Destination: destinationOf(s, streamAccessLogPath)}
			s.streamFilters.add(accesslog.Config{Logs: []accesslog.Log{log}})
		}
	},
	ingress: func(in *ingress) {
		if logs, _ := recall[globalLogs](in.config.notes); len(logs) == 0 && enableAccessLog.annotates(in) && enableAccessLog.get(in) {
			in.report(enableAccessLog.on(in).note("it has no effect while the controller's ConfigMap turns the access log off"))
		}
	},
	route: func(r *route) {
		if !enableAccessLog.get(r) || r.ingress.builtin() && !logDefaultBackend.get(r) {
			r.filters.add(accesslog.Config{})
		}
	},
}

// globalLogs is the ConfigMap's note of where requests are logged.
type globalLogs []accesslog.Log

func requestLogs(s *settings) []accesslog.Log {
	if disableAccessLog.get(s) || disableHTTPAccessLog.get(s) {
		return nil
	}
	log := accesslog.Log{Format: logFormatUpstream.get(s), Escape: requestLogEscape(s)}
	switch host := strings.Trim(syslogHost.get(s), "[]"); {
	case !enableSyslog.get(s):
		log.Destination = destinationOf(s, httpAccessLogPath)
	case host == "":
		s.report(enableSyslog.on(s).invalid("syslog-host is not set, so the access log goes to its path", "set syslog-host"))
		log.Destination = destinationOf(s, httpAccessLogPath)
	default:
		log.Destination.Syslog = syslogTo(net.JoinHostPort(host, strconv.Itoa(int(syslogPort.get(s)))))
		s.report(enableSyslog.on(s).differing().note("only the access log goes to syslog; the proxy's own log stays on standard error"))
	}
	for _, skipped := range skipAccessLogURLs.get(s) {
		if skipped.pattern.Source == "" {
			log.SkipTargets = append(log.SkipTargets, skipped.target)
		} else {
			log.SkipPatterns = append(log.SkipPatterns, skipped.pattern)
		}
	}
	return []accesslog.Log{log}
}

func requestLogEscape(h holder) accesslog.Escape {
	switch {
	case logEscapeNone.get(h):
		return accesslog.EscapeNone
	case logEscapeJSON.get(h):
		return accesslog.EscapeJSON
	}
	return accesslog.EscapeDefault
}

func destinationOf(s *settings, specific *option[accesslog.Destination]) accesslog.Destination {
	key := accessLogPath
	if _, given := specific.lookup(s); given {
		key = specific
	}
	to := key.get(s)
	if to.File != "" && to.File != "/dev/null" {
		s.report(key.on(s).note("the proxy needs a writable volume for " + value.Quote(to.File) + ", and does not rotate the file"))
	}
	batching := accessLogParams.get(s)
	to.BatchBytes, to.Delay, to.GzipLevel = batching.bytes, batching.delay, batching.gzipLevel
	return to
}
