package nginx

import (
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	backendProtocol = &option[string]{
		name: "backend-protocol", in: annotation, kind: value.AnyCaseOf("HTTP", "HTTPS", "GRPC", "GRPCS", "AUTO_HTTP", "FCGI"), fallback: "HTTP",
		doc: "How the backend is spoken to. `AUTO_HTTP` uses TLS if the client did. The backend's certificate is not checked unless `proxy-ssl-verify` is on.",
	}
	proxyHTTPVersion = &option[string]{
		name: "proxy-http-version", in: both, kind: value.OneOf("1.0", "1.1"), fallback: "1.1",
		doc: "The version of HTTP that the backend gets. 1.0 rules out WebSockets.",
	}
	upstreamVhost = &option[model.Template]{
		name: "upstream-vhost", in: annotation, kind: value.Template, onError: refuseIngress, chars: regexChars,
		doc: "The `Host` that the backend gets. `X-Forwarded-Host` keeps the client's.",
	}
	connectionHeader = &option[string]{
		name: "connection-proxy-header", in: annotation, kind: value.OneOf("close", "keep-alive"), onError: refuseIngress,
		doc: "The `Connection` header that the backend gets. It rules out WebSockets.",
	}
	connectTimeout = &option[time.Duration]{
		name: "proxy-connect-timeout", in: both, kind: value.Timeout, fallback: "5",
		doc: "How long each attempt may take to connect. The client then gets 504.",
	}
	sendTimeout = &option[time.Duration]{
		name: "proxy-send-timeout", in: both, kind: value.Timeout, fallback: "60",
		doc: "The longest stall while writing to the backend. It is not a total.",
	}
	readTimeout = &option[time.Duration]{
		name: "proxy-read-timeout", in: both, kind: value.Timeout, fallback: "60",
		doc: "The longest silence from the backend. It is not a total, and it also ends idle WebSockets and gRPC streams.",
	}
	retryCauses = &option[model.Retry]{
		name: "proxy-next-upstream", in: both, kind: value.RetryCauses, fallback: "error timeout", risk: medium,
		doc: "What leads to another attempt: `error`, `timeout`, `invalid_header`, `http_403`, `404`, `429`, `500`, `502`, `503` or `504`, " +
			"`non_idempotent` to repeat a POST too, or `off`. gRPC and FastCGI keep the default.",
	}
	retryTries = &option[int]{
		name: "proxy-next-upstream-tries", in: both, kind: value.Count, fallback: "3",
		doc: "The number of attempts, the first included. 0 allows one for each endpoint.",
	}
	retryWindow = &option[time.Duration]{
		name: "proxy-next-upstream-timeout", in: both, kind: value.Seconds, fallback: "0",
		doc: "The time after which no new attempt starts. 0 is no limit.",
	}
	retryNonIdempotent = &option[bool]{
		name: "retry-non-idempotent", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Lets POST, PATCH and LOCK be sent a second time, on every path.",
	}
	keepaliveConnections = &option[int]{
		name: "upstream-keepalive-connections", in: configMap, kind: value.Count, fallback: "320",
		doc: "The idle connections kept for each endpoint. 0 closes each after its request.",
	}
	keepaliveRequests = &option[int]{
		name: "upstream-keepalive-requests", in: configMap, kind: value.Positive, fallback: "10000",
		doc: "The requests sent on one backend connection.",
	}
	keepaliveAge = &option[time.Duration]{
		name: "upstream-keepalive-time", in: configMap, kind: value.Time, fallback: "1h",
		doc: "The age at which a backend connection is no longer reused.",
	}
	keepaliveTimeout = &option[time.Duration]{
		name: "upstream-keepalive-timeout", in: configMap, kind: value.Seconds, fallback: "60",
		doc: "How long an idle backend connection is kept. Set it below the backend's own time-out.",
	}
	disableIPv6DNS = &option[bool]{
		name: "disable-ipv6-dns", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Looks up only IPv4 addresses for the names that the proxy dials.",
	}
)

var transportFeature = feature{
	title: "Backend connections",
	options: []declaration{
		backendProtocol, proxyHTTPVersion, upstreamVhost, connectionHeader, connectTimeout, sendTimeout, readTimeout,
		retryCauses, retryTries, retryWindow, retryNonIdempotent,
		keepaliveConnections, keepaliveRequests, keepaliveAge, keepaliveTimeout, disableIPv6DNS,
	},
	settings: func(s *settings) {
		s.out.AllowLocalTargets, s.out.ResolveIPv4Only = s.flags().AllowLocalTargets, disableIPv6DNS.get(s)
		s.out.Keepalive = model.Keepalive{
			Disabled: keepaliveConnections.get(s) == 0 || keepaliveTimeout.get(s) == 0,
			Idle:     keepaliveConnections.get(s), Requests: keepaliveRequests.get(s),
			Age: keepaliveAge.get(s), Timeout: keepaliveTimeout.get(s),
		}
	},
	ingress: checkTransport,
	route:   applyTransport,
}

func speaksGRPC(in *ingress) bool { return strings.HasPrefix(backendProtocol.get(in), "GRPC") }

func checkTransport(in *ingress) {
	protocol := backendProtocol.get(in)
	if speaksGRPC(in) && strings.TrimSpace(in.annotations.written[backendProtocol.name].text) != protocol {
		in.report(backendProtocol.on(in).differing().note("Lintel sends the forwarded headers and applies the time-outs, which ingress-nginx does only for " + protocol))
	}
	if speaksGRPC(in) || protocol == "FCGI" {
		warnIdle(in, "with "+protocol+" backends", retryCauses, retryTries, retryWindow, proxyHTTPVersion)
	}
	if speaksGRPC(in) && !useHTTP2.get(in) {
		in.report(backendProtocol.on(in).warning("gRPC clients cannot connect while "+useHTTP2.name+" is false", "set that to true in the controller's ConfigMap"))
	}
}

func applyTransport(r *route) {
	t := &r.out.Transport
	// The model's zero values are these options' defaults.
	t.ConnectTimeout, t.SendTimeout, t.ReadTimeout = connectTimeout.override(r), sendTimeout.override(r), readTimeout.override(r)
	t.Retry = retryCauses.get(r)
	t.Retry.NonIdempotent = t.Retry.NonIdempotent || retryNonIdempotent.get(r)
	t.Retry.Tries, t.Retry.Window = retryTries.get(r), retryWindow.get(r)
	if proxyHTTPVersion.get(r) == "1.0" {
		t.Protocol = model.BackendHTTP10
	}

	protocol := r.protocol()
	switch protocol {
	case "GRPC", "GRPCS":
		t.Protocol, t.Retry = model.BackendHTTP2, retryCauses.parsedValue
	case "FCGI":
		t.Protocol, t.Retry = model.BackendFastCGI, retryCauses.parsedValue
	}
	if protocol == "HTTPS" || protocol == "GRPCS" || protocol == "AUTO_HTTP" {
		t.TLS = &model.BackendTLS{FollowClient: protocol == "AUTO_HTTP"}
	}

	if host, set := upstreamVhost.lookup(r); set && protocol != "FCGI" {
		r.setRequestHeader("Host", host)
	}
	if connection, set := connectionHeader.lookup(r); set && protocol != "FCGI" && t.Protocol != model.BackendHTTP2 {
		r.setRequestHeader("Connection", model.Literal(connection))
	}
}

// protocol is backend-protocol, except towards the controller's default backend, which speaks HTTP.
func (r *route) protocol() string {
	if r.path.service.name == "" {
		return "HTTP"
	}
	return backendProtocol.get(r)
}
