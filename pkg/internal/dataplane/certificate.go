package dataplane

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
)

// soleOwner claims names that have no rivals.
var soleOwner router.Owner

// certificate is parsed at its first handshake: thousands of keys would
// otherwise take seconds at start, and most are seldom asked for.
type certificate struct {
	parse   func() (*tls.Certificate, error)
	stapler stapler
}

func newCertificate(secret *model.Secret) *certificate {
	return &certificate{parse: sync.OnceValues(func() (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(secret.Certificate, secret.PrivateKey)
		return &pair, err
	})}
}

var (
	selfSignedECDSA = sync.OnceValues(func() (*tls.Certificate, error) {
		return selfSign(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	})
	selfSignedRSA = sync.OnceValues(func() (*tls.Certificate, error) {
		return selfSign(rsa.GenerateKey(rand.Reader, 2048))
	})
)

// selfSigned returns the certificate of last resort. The slow kind is made only
// if a client, or the list of ciphers, needs it.
func selfSigned(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := selfSignedECDSA()
	nameless := *hello
	if nameless.ServerName = ""; err != nil || nameless.SupportsCertificate(pair) == nil {
		return pair, err
	}
	return selfSignedRSA()
}

func selfSign(key crypto.Signer, err error) (*tls.Certificate, error) {
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Lintel default certificate"},
		DNSNames:  []string{"ingress.local"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
