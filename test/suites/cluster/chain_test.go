//go:build linux && suite

package cluster_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net/http"
	"testing"
	"time"

	"lintel.dev/lintel/test/traffic"
)

func TestChainCompletion(t *testing.T) {
	s := newSite(t)
	listener := s.Listen(t)
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	sign := func(template, issuer *x509.Certificate) *x509.Certificate {
		template.NotAfter = time.Now().AddDate(1, 0, 0)
		der, err := x509.CreateCertificate(rand.Reader, template, cmp.Or(issuer, template), public, key)
		signed, parseErr := x509.ParseCertificate(der)
		if err := errors.Join(err, parseErr); err != nil {
			t.Fatal(err)
		}
		return signed
	}
	root := sign(&x509.Certificate{Subject: pkix.Name{CommonName: "root"}, IsCA: true, BasicConstraintsValid: true}, nil)
	intermediate := sign(&x509.Certificate{Subject: pkix.Name{CommonName: "intermediate"}, IsCA: true, BasicConstraintsValid: true}, root)
	leaf := sign(&x509.Certificate{DNSNames: []string{"web.test"}, IssuingCertificateURL: []string{"http://" + listener.Addr().String()}}, intermediate)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(intermediate.Raw) }))
	}()

	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	bare := traffic.Certificate{
		CertPEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Raw}),
		KeyPEM:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}
	s.Apply(t, service("shop", s.backend(t, "web"))+bare.Secret("shop", "tls")+ingress{name: "web", secret: "tls"}.String())

	get := func(flags ...string) error {
		r := s.serve(t, flags...)
		r.Roots = x509.NewCertPool()
		r.Roots.AddCert(root)
		return r.Expect(t.Context(), "https://web.test/", http.StatusOK)
	}
	if err := get(); !errors.As(err, new(x509.UnknownAuthorityError)) {
		t.Errorf("Without the flag, a client that knows only the root got %v", err)
	}
	if err := get("--enable-ssl-chain-completion"); err != nil {
		t.Errorf("With the flag: %v", err)
	}
}
