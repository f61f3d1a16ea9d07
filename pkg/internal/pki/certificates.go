// Package pki reads and makes the certificates of a mesh, in the forms that Linkerd takes.
package pki

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

const certificateBlock = "CERTIFICATE"

// Certificates are a bundle of anchors, or a chain with its end first.
type Certificates []*x509.Certificate

// ParseCertificates reads one certificate or more. It refuses what a PEM reader would pass over
// in silence, since writing the rest back would then lose it.
func ParseCertificates(text []byte) (Certificates, error) {
	var certificates Certificates
	rest := bytes.TrimPrefix(text, []byte("\ufeff"))
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			break
		}
		if block.Type != certificateBlock {
			return nil, fmt.Errorf("PEM block %d is not a certificate", len(certificates)+1)
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	switch {
	case len(certificates) == 0:
		return nil, errors.New("it holds no certificate in PEM")
	case len(certificates) != bytes.Count(text, []byte("-----BEGIN")):
		return nil, errors.New("one of its PEM blocks is damaged")
	case len(bytes.TrimSpace(rest)) > 0:
		return nil, errors.New("text follows the last certificate")
	}
	return certificates, nil
}

// PEM has nothing between or after the blocks, where even an empty line would stop the identity service.
func (cs Certificates) PEM() []byte {
	var text []byte
	for _, c := range cs {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: c.Raw})...)
	}
	return text
}

// Has reports whether the certificate is among them.
func (cs Certificates) Has(certificate *x509.Certificate) bool {
	return slices.ContainsFunc(cs, certificate.Equal)
}

// ChainsTo reports whether the signatures of a chain lead to the anchor, whatever the dates.
func (cs Certificates) ChainsTo(anchor *x509.Certificate) bool {
	if anchor == nil {
		return false
	}
	for i, c := range cs {
		if c.Equal(anchor) || signs(anchor, c) {
			return true
		}
		if i+1 < len(cs) && !signs(cs[i+1], c) {
			break
		}
	}
	return false
}

func signs(parent, child *x509.Certificate) bool {
	return bytes.Equal(child.RawIssuer, parent.RawSubject) && child.CheckSignatureFrom(parent) == nil
}

// FirstToExpire returns the certificate of a chain that ends it, or nil for an empty chain.
func (cs Certificates) FirstToExpire() *x509.Certificate {
	if len(cs) == 0 {
		return nil
	}
	return slices.MinFunc(cs, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
}

// Fingerprint is the SHA-256 of a certificate, in hexadecimal.
func Fingerprint(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(sum[:])
}

// Expired reports whether the certificate's time is over.
func Expired(certificate *x509.Certificate, now time.Time) bool {
	return !now.Before(certificate.NotAfter)
}
