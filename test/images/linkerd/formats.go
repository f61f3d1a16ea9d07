package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

// parseCertificates is as strict as Linkerd: anything after the last block is an
// error, even a blank line, and a block of another type hides all that follows.
func parseCertificates(text []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for len(text) > 0 {
		var block *pem.Block
		if block, text = pem.Decode(text); block == nil {
			return nil, errors.New("it has text that is not a PEM block")
		}
		if block.Type != "CERTIFICATE" {
			break
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		return nil, errors.New("it has no certificate")
	}
	return certificates, nil
}

func parseBundle(text []byte) (*x509.CertPool, error) {
	anchors, err := parseCertificates(text)
	if err != nil {
		return nil, fmt.Errorf("the bundle: %w", err)
	}
	return poolOf(anchors), nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

func parseKey(text []byte) (*ecdsa.PrivateKey, error) {
	block, _ := pem.Decode(text)
	if block != nil && block.Type == "EC PRIVATE KEY" {
		return x509.ParseECPrivateKey(block.Bytes)
	}
	if block == nil || block.Type != "PRIVATE KEY" {
		return nil, errors.New("it is neither an EC PRIVATE KEY nor a PRIVATE KEY")
	}
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if ec, ok := key.(*ecdsa.PrivateKey); ok {
		return ec, nil
	}
	return nil, errors.Join(errors.New("it is not an ECDSA key"), err)
}

// issuer signs the proxies' certificates.
type issuer struct {
	chain []*x509.Certificate
	key   *ecdsa.PrivateKey
}

func parseIssuer(certificatePEM, keyPEM []byte, anchors *x509.CertPool) (*issuer, error) {
	chain, err := parseCertificates(certificatePEM)
	if err != nil {
		return nil, fmt.Errorf("the issuer's certificate: %w", err)
	}
	key, err := parseKey(keyPEM)
	if err != nil {
		return nil, fmt.Errorf("the issuer's key: %w", err)
	}
	switch certificate := chain[0]; {
	case !key.PublicKey.Equal(certificate.PublicKey):
		return nil, errors.New("the issuer's key does not match its certificate")
	case key.Curve != elliptic.P256():
		return nil, errors.New("the issuer's key is not P-256")
	case !slices.Contains([]x509.SignatureAlgorithm{x509.ECDSAWithSHA256, x509.SHA256WithRSA}, certificate.SignatureAlgorithm):
		return nil, fmt.Errorf("the issuer is signed with %v", certificate.SignatureAlgorithm)
	case !certificate.IsCA:
		return nil, errors.New("the issuer is not a CA")
	}
	return &issuer{chain: chain, key: key}, verify(chain, anchors, "")
}

func verify(chain []*x509.Certificate, anchors *x509.CertPool, name string) error {
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: anchors, Intermediates: poolOf(chain[1:]), DNSName: name})
	return err
}

func (i *issuer) expiry() time.Time {
	return slices.MinFunc(i.chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}
