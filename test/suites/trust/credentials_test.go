//go:build linux && suite

package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"
)

// credentials are what `linkerd install` makes, in PEM. As there, the anchor's key is thrown away.
type credentials struct {
	Anchor   string
	Issuer   keyPair
	Webhooks map[string]keyPair
}

type keyPair struct {
	Certificate, Key string

	parsed *x509.Certificate
	signer *ecdsa.PrivateKey
}

// newCredentials returns certificates that last a year.
func newCredentials(t *testing.T) *credentials {
	t.Helper()
	authority := func(name string) *x509.Certificate {
		return &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	}
	anchor := newKeyPair(t, authority("root.linkerd.cluster.local"), year, nil)
	c := &credentials{
		Anchor:   anchor.Certificate,
		Issuer:   newKeyPair(t, authority("identity.linkerd.cluster.local"), year, &anchor),
		Webhooks: map[string]keyPair{},
	}
	for _, webhook := range linkerdWebhooks {
		host := "linkerd-" + webhook.Name + "." + meshNamespace + ".svc"
		c.Webhooks[webhook.Name] = newKeyPair(t, &x509.Certificate{Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}}, year, nil)
	}
	return c
}

const year = 365 * 24 * time.Hour

// newKeyPair signs with the parent's key, or with its own if parent is nil.
func newKeyPair(t *testing.T, template *x509.Certificate, lifetime time.Duration, parent *keyPair) keyPair {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-10*time.Second), time.Now().Add(lifetime)
	if parent == nil {
		parent = &keyPair{parsed: template, signer: key}
	} else if template.NotAfter.After(parent.parsed.NotAfter) {
		template.NotAfter = parent.parsed.NotAfter
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.parsed, key.Public(), parent.signer)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	keyBlock := &pem.Block{Type: "PRIVATE KEY"}
	if template.IsCA {
		keyBlock.Type = "EC PRIVATE KEY"
		keyBlock.Bytes, err = x509.MarshalECPrivateKey(key)
	} else {
		keyBlock.Bytes, err = x509.MarshalPKCS8PrivateKey(key)
	}
	if err != nil {
		t.Fatal(err)
	}
	return keyPair{
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		Key:         string(pem.EncodeToMemory(keyBlock)),
		parsed:      parsed,
		signer:      key,
	}
}
