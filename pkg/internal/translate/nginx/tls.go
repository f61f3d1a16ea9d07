package nginx

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/openssl"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var ticketKeyType = value.Type[[]byte]{Name: "base64", Want: "48 or 80 random bytes in base64", Parse: func(text string) ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != 48 && len(key) != 80 {
		return nil, errors.New("the value is not a ticket key")
	}
	return key, nil
}}

var (
	sslProtocols = &option[[]uint16]{
		name: "ssl-protocols", in: configMap, kind: value.Versions, fallback: "TLSv1.2 TLSv1.3",
		doc: "The versions of TLS that clients may use, on every host.",
	}
	sslCiphers = &option[openssl.Ciphers]{
		name: "ssl-ciphers", in: both, kind: value.Ciphers, scope: perHost, onError: refuseIngress, chars: "!:+-_@= ",
		fallback: "ECDHE+AESGCM:ECDHE+CHACHA20",
		doc:      "The cipher suites that clients may use up to TLS 1.2. Their order is the proxy's own, and DHE suites are not available.",
	}
	preferServerCiphers = &option[bool]{
		name: "ssl-prefer-server-ciphers", in: annotation, kind: value.Bool, fallback: "true", scope: perHost,
		unsupported: "Go's TLS library always picks among the allowed suites by its own order",
		doc:         "Whether the server's order of cipher suites beats the client's.",
	}
	sslCurves = &option[string]{
		name: "ssl-ecdh-curve", in: configMap, kind: value.Text, fallback: "auto",
		doc: "The key exchange groups, by their OpenSSL names between colons.",
	}
	rejectHandshake = &option[bool]{
		name: "ssl-reject-handshake", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Fails the handshake for an unknown or absent server name, where the default certificate would be shown.",
	}
	sessionCache = &option[bool]{
		name: "ssl-session-cache", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Lets a client resume its session on the same proxy. Lintel does so with tickets, under a key of that proxy's own.",
	}
	sessionTickets = &option[bool]{
		name: "ssl-session-tickets", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Lets a client resume its session with a ticket, on any proxy if `ssl-session-ticket-key` is set.",
	}
	sessionTicketKey = &option[[]byte]{
		name: "ssl-session-ticket-key", in: configMap, kind: ticketKeyType,
		doc: "The ticket key that all proxies share. Whoever can read the ConfigMap can read it.",
	}
	sessionTimeout = &option[time.Duration]{
		name: "ssl-session-timeout", in: configMap, kind: value.Time, fallback: "10m",
		doc: "How long a session can be resumed.",
	}
	enableOCSP = &option[bool]{
		name: "enable-ocsp", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Staples each certificate's OCSP reply, which is fetched in the background.",
	}
	dhParam = &option[string]{
		name: "ssl-dh-param", in: configMap, kind: value.Text,
		unsupported: "Go's TLS library has no DHE suites, so a client that offers nothing else cannot connect",
		doc:         "A Secret with parameters for DHE suites.",
	}
	earlyData = &option[bool]{
		name: "ssl-early-data", in: configMap, kind: value.Bool, fallback: "false",
		unsupported: "Go's TLS server takes no early data, so such clients wait for the handshake to end",
		doc:         "Accepts requests in the first flight of a TLS 1.3 handshake.",
	}
)

var tlsFeature = feature{
	title: "TLS",
	options: []declaration{
		sslProtocols, sslCiphers, preferServerCiphers, sslCurves, rejectHandshake,
		sessionCache, sessionTickets, sessionTicketKey, sessionTimeout, enableOCSP, dhParam, earlyData,
	},
	settings: configureTLS,
	ingress: func(in *ingress) {
		if sslCiphers.annotates(in) {
			in.checkCiphers(sslCiphers.on(in), sslCiphers.get(in))
		}
		checkTLSHosts(in)
	},
	host: func(h *host) {
		chooseCertificate(h)
		if in := firstToSet(h, sslCiphers); in != nil {
			h.out.TLS.CipherSuites = sslCiphers.get(in).Config()
		}
	},
}

func configureTLS(s *settings) {
	versions := sslProtocols.get(s)
	s.out.TLS = model.ServerTLS{
		RejectUnknown: rejectHandshake.get(s),
		MinVersion:    versions[0],
		MaxVersion:    versions[len(versions)-1],
		CipherSuites:  sslCiphers.get(s).Config(),
		Curves:        curves(s),
		StapleOCSP:    enableOCSP.get(s),
	}
	if int(s.out.TLS.MaxVersion-s.out.TLS.MinVersion) >= len(versions) {
		s.report(sslProtocols.on(s).differing().warning("the versions between the lowest and the highest are accepted too", "list versions that follow each other"))
	}
	s.checkCiphers(sslCiphers.on(s), sslCiphers.get(s))

	if sessionCache.get(s) || sessionTickets.get(s) {
		s.out.TLS.SessionLifetime = sessionTimeout.get(s)
	}
	switch key, set := sessionTicketKey.lookup(s); {
	case set && sessionTickets.get(s):
		s.out.TLS.TicketKey = "session-ticket-key"
		s.c.Publish(&model.Secret{Name: s.out.TLS.TicketKey, Opaque: key})
	case set:
		s.report(sessionTicketKey.on(s).warning("it has no effect while "+sessionTickets.name+" is false", "set that to true, or remove the key"))
	}
}

func (s step) checkCiphers(at place, ciphers openssl.Ciphers) {
	switch {
	case len(ciphers.Suites) == 0:
		s.report(at.differing().warning("Lintel has none of these suites, so only TLS 1.3 can be used", "add ECDHE+AESGCM"))
	case len(ciphers.Unavailable) > 0:
		s.report(at.note("Lintel does not have " + value.Quote(strings.Join(ciphers.Unavailable, ":")) + "; the other suites apply"))
	}
}

func curves(s *settings) []uint16 {
	var ids []uint16
	for name := range strings.SplitSeq(sslCurves.get(s), ":") {
		if id, known := openssl.Curve(name); known {
			ids = append(ids, uint16(id))
		} else if name != "auto" && name != "" {
			s.report(sslCurves.on(s).differing().warning(fmt.Sprintf("Lintel has no group %s, so it is left out", value.Quote(name)),
				"use X25519MLKEM768, X25519, prime256v1, secp384r1 or secp521r1"))
		}
	}
	return ids
}
