package vars

import (
	"bytes"
	"encoding/base64"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// requestVariables are known before there is a response.
var requestVariables = map[string]Appender{
	"request_method":  text(func(x *exchange.Exchange) string { return x.Request.Method }),
	"server_protocol": text(func(x *exchange.Exchange) string { return x.Request.Proto }),
	"protocol":        text(func(x *exchange.Exchange) string { return x.Request.Proto }),
	"request":         requestLine,
	"request_uri":     text(func(x *exchange.Exchange) []byte { return x.Request.Target }),
	"uri":             text(func(x *exchange.Exchange) []byte { return x.Request.Path }),
	"document_uri":    text(func(x *exchange.Exchange) []byte { return x.Request.Path }),
	"args":            text(func(x *exchange.Exchange) []byte { return x.Request.Query }),
	"query_string":    text(func(x *exchange.Exchange) []byte { return x.Request.Query }),
	"is_args":         either("?", "", func(x *exchange.Exchange) bool { return len(x.Request.Query) > 0 }),
	"escaped_request_uri": text(func(x *exchange.Exchange) string {
		return strings.ReplaceAll(url.QueryEscape(string(x.Request.Target)), "+", "%20")
	}),
	"content_type":       text(func(x *exchange.Exchange) []byte { return x.Request.Header.Get("Content-Type") }),
	"content_length":     contentLength,
	"connection_upgrade": either("upgrade", "", func(x *exchange.Exchange) bool { return x.Request.Header.Has("Upgrade") }),
	"remote_user":        text(remoteUser),
	"request_id":         text((*exchange.Exchange).RandomID),
	"req_id":             text(func(x *exchange.Exchange) []byte { return x.Client.RequestID }),
	"http2":              either("h2", "", func(x *exchange.Exchange) bool { return x.Request.Proto == "HTTP/2.0" }),

	"host":               host,
	"server_name":        text(func(x *exchange.Exchange) string { return x.HostName }),
	"scheme":             either("https", "http", isTLS),
	"https":              either("on", "", isTLS),
	"best_http_host":     text(func(x *exchange.Exchange) []byte { return x.Client.Host }),
	"pass_access_scheme": text(func(x *exchange.Exchange) []byte { return x.Client.Scheme }),
	"pass_port":          text(func(x *exchange.Exchange) []byte { return x.Client.Port }),
	"pass_server_port":   text(func(x *exchange.Exchange) []byte { return x.Client.Port }),

	"remote_addr":                address(func(x *exchange.Exchange) netip.Addr { return x.Client.Addr }),
	"the_real_ip":                address(func(x *exchange.Exchange) netip.Addr { return x.Client.Addr }),
	"binary_remote_addr":         binaryRemoteAddr,
	"remote_port":                port(remoteEnd),
	"realip_remote_addr":         address(func(x *exchange.Exchange) netip.Addr { return x.Conn.Peer.Addr() }),
	"realip_remote_port":         port(func(x *exchange.Exchange) netip.AddrPort { return x.Conn.Peer }),
	"server_addr":                address(func(x *exchange.Exchange) netip.Addr { return x.Conn.Local.Addr() }),
	"server_port":                port(func(x *exchange.Exchange) netip.AddrPort { return x.Conn.Local }),
	"proxy_protocol_addr":        address(func(x *exchange.Exchange) netip.Addr { return x.Conn.ProxySource.Addr() }),
	"proxy_protocol_port":        port(func(x *exchange.Exchange) netip.AddrPort { return x.Conn.ProxySource }),
	"proxy_protocol_server_addr": address(func(x *exchange.Exchange) netip.Addr { return x.Conn.ProxyDestination.Addr() }),
	"proxy_protocol_server_port": port(func(x *exchange.Exchange) netip.AddrPort { return x.Conn.ProxyDestination }),
	"proxy_add_x_forwarded_for":  forwardedFor(func(x *exchange.Exchange) netip.Addr { return x.Client.Addr }),
	"full_x_forwarded_for":       forwardedFor(func(x *exchange.Exchange) netip.Addr { return x.Client.Peer }),
	"connection":                 number(func(x *exchange.Exchange) int64 { return int64(x.Conn.ID) }),
	"connection_requests":        number(func(x *exchange.Exchange) int64 { return x.Conn.Requests.Load() }),

	"namespace":     text(func(x *exchange.Exchange) string { return x.Route.Namespace }),
	"ingress_name":  text(func(x *exchange.Exchange) string { return x.Route.Name }),
	"service_name":  text(func(x *exchange.Exchange) string { return x.Route.Service }),
	"service_port":  text(func(x *exchange.Exchange) string { return x.Route.ServicePort }),
	"location_path": text(func(x *exchange.Exchange) string { return x.Route.Path }),

	"hostname":       text(func(*exchange.Exchange) string { return hostname }),
	"pid":            number(func(*exchange.Exchange) int64 { return int64(os.Getpid()) }),
	"literal_dollar": text(func(*exchange.Exchange) string { return "$" }),
}

var hostname, _ = os.Hostname()

func text[T exchange.Text](value func(*exchange.Exchange) T) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte { return append(dst, value(x)...) }
}

func number(value func(*exchange.Exchange) int64) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte { return strconv.AppendInt(dst, value(x), 10) }
}

func either(yes, no string, holds func(*exchange.Exchange) bool) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		if holds(x) {
			return append(dst, yes...)
		}
		return append(dst, no...)
	}
}

func address(value func(*exchange.Exchange) netip.Addr) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte { return value(x).AppendTo(dst) }
}

func port(value func(*exchange.Exchange) netip.AddrPort) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		if end := value(x); end.IsValid() {
			return strconv.AppendUint(dst, uint64(end.Port()), 10)
		}
		return dst
	}
}

func forwardedFor(last func(*exchange.Exchange) netip.Addr) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		if earlier := x.Request.Header.Joined("X-Forwarded-For"); len(earlier) > 0 {
			dst = append(append(dst, earlier...), ", "...)
		}
		return last(x).AppendTo(dst)
	}
}

func isTLS(x *exchange.Exchange) bool { return x.Conn.TLS != nil }

func requestLine(dst []byte, x *exchange.Exchange) []byte {
	if x.Request.Method == "" {
		return dst
	}
	dst = append(append(dst, x.Request.Method...), ' ')
	dst = append(append(dst, x.Request.Target...), ' ')
	return append(dst, x.Request.Proto...)
}

func host(dst []byte, x *exchange.Exchange) []byte {
	if len(x.Request.Host) == 0 {
		return append(dst, x.HostName...)
	}
	return append(dst, x.Request.Host...)
}

func contentLength(dst []byte, x *exchange.Exchange) []byte {
	if x.Request.ContentLength > 0 {
		return strconv.AppendInt(dst, x.Request.ContentLength, 10)
	}
	return append(dst, x.Request.Header.Get("Content-Length")...)
}

func binaryRemoteAddr(dst []byte, x *exchange.Exchange) []byte {
	dst, _ = x.Client.Addr.AppendBinary(dst)
	return dst
}

// remoteEnd has no port for an address that came from a header.
func remoteEnd(x *exchange.Exchange) netip.AddrPort {
	switch x.Client.Addr {
	case x.Conn.ProxySource.Addr():
		return x.Conn.ProxySource
	case x.Conn.Peer.Addr():
		return x.Conn.Peer
	default:
		return netip.AddrPort{}
	}
}

func remoteUser(x *exchange.Exchange) []byte {
	const scheme = "Basic "
	credentials := x.Request.Header.Get("Authorization")
	if !exchange.HasPrefixFold(credentials, scheme) {
		return nil
	}
	decoded, _ := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(credentials[len(scheme):]))
	if user, _, found := bytes.Cut(decoded, []byte{':'}); found {
		return user
	}
	return nil
}
