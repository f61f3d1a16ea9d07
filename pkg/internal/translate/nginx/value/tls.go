package value

import (
	"errors"
	"slices"

	"lintel.dev/lintel/pkg/internal/translate/nginx/openssl"
)

// Ciphers is an OpenSSL cipher list.
var Ciphers = Refine(Text, "OpenSSL cipher list", "cipher names between colons", func(list string) (openssl.Ciphers, error) {
	return openssl.ParseCiphers(list), nil
})

// Versions is a list of TLS versions by name, and yields them in order. OpenSSL has long ignored SSLv2 and SSLv3.
var Versions = Refine(Words(OneOf("SSLv2", "SSLv3", "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3")),
	"list of TLS versions", "versions between spaces, such as TLSv1.2 TLSv1.3", func(names []string) ([]uint16, error) {
		var versions []uint16
		for _, name := range names {
			if version, known := openssl.Version(name); known {
				versions = append(versions, version)
			}
		}
		if len(versions) == 0 {
			return nil, errors.New("it names no version of TLS")
		}
		slices.Sort(versions)
		return slices.Compact(versions), nil
	})
