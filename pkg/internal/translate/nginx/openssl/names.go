package openssl

import (
	"crypto/tls"
	"strings"
)

var curves = map[string]tls.CurveID{
	"x25519":     tls.X25519,
	"prime256v1": tls.CurveP256, "secp256r1": tls.CurveP256, "p-256": tls.CurveP256,
	"secp384r1": tls.CurveP384, "p-384": tls.CurveP384,
	"secp521r1": tls.CurveP521, "p-521": tls.CurveP521,
	"x25519mlkem768":     tls.X25519MLKEM768,
	"secp256r1mlkem768":  tls.SecP256r1MLKEM768,
	"secp384r1mlkem1024": tls.SecP384r1MLKEM1024,
}

// Curve returns the key exchange group of a name, if crypto/tls has it.
func Curve(name string) (tls.CurveID, bool) {
	id, known := curves[strings.ToLower(name)]
	return id, known
}

var versions = map[string]uint16{
	"TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13,
}

// Version returns the protocol version of a name, if crypto/tls has it.
func Version(name string) (uint16, bool) {
	version, known := versions[name]
	return version, known
}
