package revocation

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"testing"
	"time"
)

// A root, and the version 1 list in which `openssl ca -gencrl` revokes its certificate 42 for a day.
const (
	rootPEM = `-----BEGIN CERTIFICATE-----
MIIBczCCARmgAwIBAgIUM4rbGv6oLzWlDjIUrHEFQlNb/tIwCgYIKoZIzj0EAwIw
DzENMAsGA1UEAwwEcm9vdDAeFw0yNjEyMjUxMDEwMjdaFw0yNjEyMjYxMDEwMjda
MA8xDTALBgNVBAMMBHJvb3QwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAATfe4/a
M8Gwc2WZRf7MaJNUGeQDPm7yJc255PDAicXKvCl1AqwXIfQX0UC/eem+5TRHwvLb
oYAYXf/DbE1weyCmo1MwUTAdBgNVHQ4EFgQUjAnoL8KxKExcBmxY3XF+xiU8V+Uw
HwYDVR0jBBgwFoAUjAnoL8KxKExcBmxY3XF+xiU8V+UwDwYDVR0TAQH/BAUwAwEB
/zAKBggqhkjOPQQDAgNIADBFAiBZhhYsf8qf/u9Q/i3sfuR8GdA6b8Roh78V2Yuf
DhRc3AIhANFs15uZy6a8ZUj/HkdGOMdLOik6H74kX8CQ0dwVz5BJ
-----END CERTIFICATE-----`
	listPEM = `-----BEGIN X509 CRL-----
MIGpMFEwCgYIKoZIzj0EAwIwDzENMAsGA1UEAwwEcm9vdBcNMjYxMjI1MTAxMDI3
WhcNMjYxMjI2MTAxMDI3WjAUMBICASoXDTIwMDEwMTAwMDAwMFowCgYIKoZIzj0E
AwIDSAAwRQIhANL1jy2sRt5EbvCCgqMV1gdqghgNu7jQogQ8kzGOsS0AAiBNczSB
+8lWjqTYB3x/tjq86x4p275nGekPmTTvEe1EOQ==
-----END X509 CRL-----`
)

func TestVersion1List(t *testing.T) {
	block, _ := pem.Decode([]byte(rootPEM))
	root, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	lists, err := Parse([]byte(listPEM))
	if err != nil {
		t.Fatal(err)
	}
	chain := func(serial int64, issuer *x509.Certificate) []*x509.Certificate {
		return []*x509.Certificate{{SerialNumber: big.NewInt(serial)}, issuer}
	}
	stranger := &x509.Certificate{}
	for about, c := range map[string]struct{ got, want error }{
		"a listed number":         {lists.Check(chain(42, root)), ErrRevoked},
		"another number":          {lists.Check(chain(43, root)), nil},
		"another issuer's number": {lists.Check(chain(42, stranger)), nil},
		"a current list":          {lists.Cover(chain(43, root), root.NotBefore), nil},
		"an overdue list":         {lists.Cover(chain(43, root), root.NotBefore.Add(48*time.Hour)), ErrOverdue},
		"an issuer with no list":  {lists.Cover(chain(43, stranger), root.NotBefore), ErrNoList},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: %v, want %v", about, c.got, c.want)
		}
	}
}
