package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

// Pair is a chain, with the key of its end if that is held. The zero value is an absent one.
type Pair struct {
	Chain Certificates
	// key is a function so that no formatter or encoder can reach what it returns.
	key func() (crypto.Signer, []byte)
}

// Keyless returns the pair of a certificate whose key is not held.
func Keyless(certificate *x509.Certificate) Pair { return Pair{Chain: Certificates{certificate}} }

// ParsePair reads a chain and the key that must match it. Its errors never quote the key.
func ParsePair(chainPEM, keyPEM []byte) (Pair, error) {
	chain, err := ParseCertificates(chainPEM)
	if err != nil {
		return Pair{}, err
	}
	parsed, err := tls.X509KeyPair(chain.PEM(), []byte(strings.TrimPrefix(string(keyPEM), "\ufeff")))
	signer, canSign := parsed.PrivateKey.(crypto.Signer)
	if err != nil || !canSign {
		return Pair{}, errors.New("the key is missing, damaged, encrypted or that of another certificate")
	}
	return Pair{Chain: chain, key: func() (crypto.Signer, []byte) { return signer, keyPEM }}, nil
}

func newPair(der []byte, key *ecdsa.PrivateKey, role Role) (Pair, error) {
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return Pair{}, fmt.Errorf("reading the new certificate: %w", err)
	}
	// Linkerd's own tools write SEC 1, but its policy validator does not load that.
	block := &pem.Block{Type: "EC PRIVATE KEY"}
	if role == Webhook {
		block.Type = "PRIVATE KEY"
		block.Bytes, err = x509.MarshalPKCS8PrivateKey(key)
	} else {
		block.Bytes, err = x509.MarshalECPrivateKey(key)
	}
	if err != nil {
		return Pair{}, fmt.Errorf("encoding the new key: %w", err)
	}
	text := pem.EncodeToMemory(block)
	return Pair{Chain: Certificates{certificate}, key: func() (crypto.Signer, []byte) { return key, text }}, nil
}

// Exists reports whether there is a certificate.
func (p Pair) Exists() bool { return len(p.Chain) > 0 }

// Certificate returns the end of the chain, or nil.
func (p Pair) Certificate() *x509.Certificate {
	if !p.Exists() {
		return nil
	}
	return p.Chain[0]
}

// HasKey reports whether the pair can sign.
func (p Pair) HasKey() bool { return p.key != nil }

// KeyPEM returns the key as it was read or made, or nil.
func (p Pair) KeyPEM() []byte {
	if !p.HasKey() {
		return nil
	}
	_, text := p.key()
	return text
}
