package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Role is what a certificate is for.
type Role int

// The roles.
const (
	Anchor Role = iota
	Issuer
	Webhook
)

// mostBackdating allows for clocks that are behind.
const mostBackdating = 5 * time.Minute

// Request describes a certificate to be made.
type Request struct {
	Role Role
	// Name is the subject, and a webhook's DNS name.
	Name     string
	Lifetime time.Duration
	// Parent signs an issuer. The others sign themselves.
	Parent Pair
}

// Issue makes a certificate with a new P-256 key.
func Issue(request Request, now time.Time) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, fmt.Errorf("making a key: %w", err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: request.Name},
		NotBefore:             now.Add(-min(mostBackdating, request.Lifetime/10)),
		NotAfter:              now.Add(request.Lifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	parent, signer := template, crypto.Signer(key)
	switch request.Role {
	case Anchor:
		template.MaxPathLen = 1
	case Issuer:
		if !request.Parent.HasKey() {
			return Pair{}, errors.New("the anchor's key is not held")
		}
		parent, template.MaxPathLenZero = request.Parent.Certificate(), true
		signer, _ = request.Parent.key()
		if parent.NotAfter.Before(template.NotAfter) {
			template.NotAfter = parent.NotAfter
		}
	case Webhook:
		template.IsCA, template.KeyUsage = false, x509.KeyUsageDigitalSignature
		template.DNSNames, template.ExtKeyUsage = []string{request.Name}, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return Pair{}, fmt.Errorf("signing %s: %w", request.Name, err)
	}
	return newPair(der, key, request.Role)
}

// Fits returns why Linkerd could not use the certificate in this role, or why `linkerd check` would refuse it.
func (r Request) Fits(c *x509.Certificate) error {
	if r.Role == Webhook {
		return c.VerifyHostname(r.Name)
	}
	curve, isECDSA := c.PublicKey.(*ecdsa.PublicKey)
	modulus, isRSA := c.PublicKey.(*rsa.PublicKey)
	goodKey := isECDSA && curve.Curve == elliptic.P256() || r.Role == Anchor && isRSA && slices.Contains([]int{2048, 4096}, modulus.N.BitLen())
	switch {
	case !c.IsCA:
		return errors.New("it is not a CA")
	case r.Role == Anchor && c.MaxPathLenZero:
		return errors.New("its path length of 0 forbids an issuer under it")
	case !goodKey:
		return errors.New("its key is not ECDSA P-256, or for an anchor RSA 2048 or 4096")
	case c.SignatureAlgorithm != x509.ECDSAWithSHA256 && c.SignatureAlgorithm != x509.SHA256WithRSA:
		return fmt.Errorf("it is signed with %v, and Linkerd takes only SHA-256", c.SignatureAlgorithm)
	case len(c.ExtKeyUsage) > 0 && !slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageServerAuth) && !slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageAny):
		return errors.New("its extended key usages lack server auth")
	}
	return nil
}
