package nginx_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

// clientIdentity is a certificate with its key, and the chain up to its root.
type clientIdentity struct {
	*x509.Certificate
	t      *testing.T
	key    *ecdsa.PrivateKey
	issuer *clientIdentity
}

func asAuthority(c *x509.Certificate) {
	c.IsCA, c.BasicConstraintsValid, c.KeyUsage = true, true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
}

func clientRoot(t *testing.T, name string) *clientIdentity {
	return (&clientIdentity{t: t}).issue(name, asAuthority)
}

func (c *clientIdentity) issue(name string, changes ...func(*x509.Certificate)) *clientIdentity {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-2 * time.Hour), NotAfter: time.Now().Add(60 * time.Hour)}
	for _, change := range changes {
		change(template)
	}
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	issued, parent, signer := &clientIdentity{t: c.t, key: key, issuer: c}, c.Certificate, c.key
	if parent == nil {
		issued.issuer, parent, signer = nil, template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err == nil {
		issued.Certificate, err = x509.ParseCertificate(der)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return issued
}

func (c *clientIdentity) pem() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw}))
}

// revoke returns a revocation list that is due after some time.
func (c *clientIdentity) revoke(due time.Duration, revoked ...*clientIdentity) string {
	list := &x509.RevocationList{Number: c.SerialNumber, ThisUpdate: time.Now().Add(-2 * time.Hour), NextUpdate: time.Now().Add(due)}
	for _, id := range revoked {
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries,
			x509.RevocationListEntry{SerialNumber: id.SerialNumber, RevocationTime: list.ThisUpdate})
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, c.Certificate, c.key)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "X509 CRL", Bytes: der}))
}

// transport shows the certificate whenever one is asked for, whatever the authorities named.
func (c *clientIdentity) transport(s *ingresstest.Site) *http.Transport {
	shown := &tls.Certificate{PrivateKey: c.key, Certificate: [][]byte{c.Raw}}
	for next := c.issuer; next != nil && next.issuer != nil; next = next.issuer {
		shown.Certificate = append(shown.Certificate, next.Raw)
	}
	transport := s.Transport()
	transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return shown, nil }
	return transport
}

func (c *clientIdentity) want(s *ingresstest.Site, status int, url string, header ...string) proxytest.Reply {
	c.t.Helper()
	reply := proxytest.Send(c.t, c.transport(s), http.MethodGet, url, nil, header...)
	if reply.Status != status {
		c.t.Errorf("GET %s as %s: status %d, want %d", url, c.Subject, reply.Status, status)
	}
	return reply
}
