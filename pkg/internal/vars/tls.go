package vars

import (
	"crypto/tls"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// tlsVariables describe the handshake, and are unset on a plain connection.
var tlsVariables = map[string]Appender{
	"ssl_server_name":   handshake(func(state *tls.ConnectionState) string { return state.ServerName }),
	"ssl_alpn_protocol": handshake(func(state *tls.ConnectionState) string { return state.NegotiatedProtocol }),
}

func handshake(value func(*tls.ConnectionState) string) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		if x.Conn.TLS == nil {
			return dst
		}
		return append(dst, value(x.Conn.TLS)...)
	}
}
