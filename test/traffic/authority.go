package traffic

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"testing"
	"time"
)

// Authority issues the certificates of a test's hosts.
type Authority struct {
	root Certificate
}

// Certificate is a certificate with its key.
type Certificate struct {
	*x509.Certificate
	CertPEM, KeyPEM []byte

	key *ecdsa.PrivateKey
}

// NewAuthority makes a new root.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	return &Authority{issue(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)}
}

// Roots returns a pool that trusts this authority alone.
func (a *Authority) Roots() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.root.Certificate)
	return pool
}

// Issue returns a new certificate for the hosts.
func (a *Authority) Issue(t testing.TB, hosts ...string) Certificate {
	t.Helper()
	return issue(t, &x509.Certificate{DNSNames: hosts}, &a.root)
}

// Secret returns the manifest of a TLS Secret that holds the certificate.
func (c Certificate) Secret(namespace, name string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {namespace: %s, name: %s}
type: kubernetes.io/tls
stringData: {tls.crt: %q, tls.key: %q}
`, namespace, name, c.CertPEM, c.KeyPEM)
}

// issue signs the template with the issuer's key, or with its own if issuer is nil.
func issue(t testing.TB, template *x509.Certificate, issuer *Certificate) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if issuer == nil {
		issuer = &Certificate{Certificate: template, key: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 3, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Certificate, key.Public(), issuer.key)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return Certificate{
		Certificate: parsed,
		CertPEM:     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		KeyPEM:      pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
		key:         key,
	}
}
