package vars

import (
	"crypto/sha1" //nolint:gosec // nginx's fingerprint, which protects nothing
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// ClientVerify is the variable that the filter which checks client certificates
// sets. Until it has, the variables of the certificate are unset: a handshake
// accepts any certificate, and may have been made for another host.
const ClientVerify = "ssl_client_verify"

// tlsVariables describe the handshake, and are unset on a plain connection.
var tlsVariables = map[string]Appender{
	"ssl_server_name":   handshake(func(state *tls.ConnectionState) string { return state.ServerName }),
	"ssl_alpn_protocol": handshake(func(state *tls.ConnectionState) string { return state.NegotiatedProtocol }),
	"ssl_protocol":      handshake(func(state *tls.ConnectionState) string { return protocolNames[state.Version] }),
	"ssl_cipher":        handshake(cipherName),
	"ssl_curve":         handshake(curveName),
	"ssl_session_reused": handshake(func(state *tls.ConnectionState) string {
		if state.DidResume {
			return "r"
		}
		return "."
	}),
	// Go's TLS takes no early data, has no session IDs and does not keep what the client offered.
	"ssl_early_data": unset,
	"ssl_session_id": unset,
	"ssl_ciphers":    unset,
	"ssl_curves":     unset,

	ClientVerify:             clientVerify,
	"ssl_client_s_dn":        certificate(func(c *x509.Certificate) string { return distinguishedName(c.RawSubject) }),
	"ssl_client_i_dn":        certificate(func(c *x509.Certificate) string { return distinguishedName(c.RawIssuer) }),
	"ssl_client_s_dn_legacy": certificate(func(c *x509.Certificate) string { return legacyName(c.RawSubject) }),
	"ssl_client_i_dn_legacy": certificate(func(c *x509.Certificate) string { return legacyName(c.RawIssuer) }),
	"ssl_client_raw_cert":    certificate(pemOf),
	"ssl_client_cert": certificate(func(c *x509.Certificate) string {
		return strings.ReplaceAll(strings.TrimSuffix(pemOf(c), "\n"), "\n", "\n\t")
	}),
	"ssl_client_escaped_cert": certificate(func(c *x509.Certificate) string {
		return strings.ReplaceAll(url.QueryEscape(pemOf(c)), "+", "%20")
	}),
	"ssl_client_serial": certificate(func(c *x509.Certificate) string {
		return strings.ToUpper(hex.EncodeToString(c.SerialNumber.FillBytes(make([]byte, max(1, len(c.SerialNumber.Bytes()))))))
	}),
	"ssl_client_fingerprint": certificate(func(c *x509.Certificate) string {
		sum := sha1.Sum(c.Raw) //nolint:gosec // as above
		return hex.EncodeToString(sum[:])
	}),
	"ssl_client_v_start": certificate(func(c *x509.Certificate) string { return c.NotBefore.UTC().Format(validityLayout) }),
	"ssl_client_v_end":   certificate(func(c *x509.Certificate) string { return c.NotAfter.UTC().Format(validityLayout) }),
	"ssl_client_v_remain": certificate(func(c *x509.Certificate) string {
		const day = 24 * 60 * 60
		return strconv.FormatInt(max(0, c.NotAfter.Unix()-time.Now().Unix())/day, 10)
	}),
}

const validityLayout = "Jan _2 15:04:05 2006 GMT"

func unset(dst []byte, _ *exchange.Exchange) []byte { return dst }

func handshake(value func(*tls.ConnectionState) string) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		if x.Conn.TLS == nil {
			return dst
		}
		return append(dst, value(x.Conn.TLS)...)
	}
}

func certificate(value func(*x509.Certificate) string) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		if x.Conn.TLS == nil || len(x.Conn.TLS.PeerCertificates) == 0 || x.Variable(ClientVerify) == nil {
			return dst
		}
		return append(dst, value(x.Conn.TLS.PeerCertificates[0])...)
	}
}

func clientVerify(dst []byte, x *exchange.Exchange) []byte {
	outcome := x.Variable(ClientVerify)
	if outcome == nil && x.Conn.TLS != nil {
		return append(dst, "NONE"...)
	}
	return append(dst, outcome...)
}

func pemOf(c *x509.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw}))
}

// What follows spells things as OpenSSL does, which log parsers expect.

var protocolNames = map[uint16]string{
	tls.VersionTLS10: "TLSv1", tls.VersionTLS11: "TLSv1.1", tls.VersionTLS12: "TLSv1.2", tls.VersionTLS13: "TLSv1.3",
}

var cipherSpelling = strings.NewReplacer(
	"TLS_RSA_WITH_", "", "TLS_", "", "_WITH_", "-", "AES_", "AES", "3DES_EDE_CBC", "DES-CBC3",
	"_CBC", "", "POLY1305_SHA256", "POLY1305", "RC4_128", "RC4", "_", "-",
)

func cipherName(state *tls.ConnectionState) string {
	name := tls.CipherSuiteName(state.CipherSuite)
	if state.Version == tls.VersionTLS13 {
		return name
	}
	return cipherSpelling.Replace(name)
}

// curveNames also has the zero of a key exchange with no curve.
var curveNames = map[tls.CurveID]string{0: "", tls.CurveP256: "prime256v1", tls.CurveP384: "secp384r1", tls.CurveP521: "secp521r1"}

func curveName(state *tls.ConnectionState) string {
	if name, differs := curveNames[state.CurveID]; differs {
		return name
	}
	return state.CurveID.String()
}
