package vars

import (
	"bytes"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// Builtin reports whether a name, in lower case, is that of a variable which
// every request has.
func Builtin(name string) bool { return builtin(name) != nil }

// Lookup returns the appender of any variable.
func Lookup(name string) Appender {
	if appender := builtin(name); appender != nil {
		return appender
	}
	return stored(name)
}

func builtin(name string) Appender {
	for _, table := range []map[string]Appender{requestVariables, responseVariables, tlsVariables} {
		if appender := table[name]; appender != nil {
			return appender
		}
	}
	if len(name) == 1 && '1' <= name[0] && name[0] <= '9' {
		return func(dst []byte, x *exchange.Exchange) []byte { return append(dst, x.Vars.Groups[name[0]-'0']...) }
	}
	if slices.Contains(setByFilters, name) {
		return stored(name)
	}
	for _, family := range families {
		if member, found := strings.CutPrefix(name, family.prefix); found && member != "" {
			return family.appender(member)
		}
	}
	return nil
}

func stored(name string) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte { return append(dst, x.Variable(name)...) }
}

// setByFilters are known everywhere, and empty until a filter sets them.
var setByFilters = []string{
	"fastcgi_script_name", "fastcgi_path_info", "document_root",
	"auth_cookie", "gzip_ratio", "brotli_ratio", "limit_req_status", "limit_conn_status", "upstream_cache_status",
	"opentelemetry_trace_id", "opentelemetry_span_id", "opentelemetry_context_traceparent", "opentelemetry_context_tracestate",
}

var families = []struct {
	prefix   string
	appender func(member string) Appender
}{
	{"http_", headerOf(func(x *exchange.Exchange) *exchange.Header { return &x.Request.Header })},
	{"sent_http_", headerOf(func(x *exchange.Exchange) *exchange.Header { return &x.Response.Header })},
	{"sent_trailer_", headerOf(func(x *exchange.Exchange) *exchange.Header { return &x.Response.Trailer })},
	{"upstream_trailer_", headerOf(func(x *exchange.Exchange) *exchange.Header { return &x.Response.Trailer })},
	{"upstream_http_", headerOf(func(x *exchange.Exchange) *exchange.Header { return &x.Upstream.Header })},
	{"upstream_cookie_", upstreamCookie},
	{"cookie_", pairOf((*exchange.Request).Cookie)},
	{"arg_", pairOf((*exchange.Request).Arg)},
	{"geoip2_", func(member string) Appender { return stored("geoip2_" + member) }},
}

func headerOf(header func(*exchange.Exchange) *exchange.Header) func(string) Appender {
	return func(member string) Appender {
		dashed := strings.ReplaceAll(member, "_", "-")
		return func(dst []byte, x *exchange.Exchange) []byte {
			value := header(x).Joined(dashed)
			if value == nil && dashed != member {
				value = header(x).Joined(member)
			}
			return append(dst, value...)
		}
	}
}

func pairOf(find func(*exchange.Request, string) ([]byte, bool)) func(string) Appender {
	return func(member string) Appender {
		return func(dst []byte, x *exchange.Exchange) []byte {
			value, _ := find(&x.Request, member)
			return append(dst, value...)
		}
	}
}

func upstreamCookie(name string) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		for line := range x.Upstream.Header.Values("Set-Cookie") {
			pair, _, _ := bytes.Cut(line, []byte{';'})
			if key, value, _ := bytes.Cut(pair, []byte{'='}); exchange.EqualFold(key, name) {
				return append(dst, value...)
			}
		}
		return dst
	}
}
