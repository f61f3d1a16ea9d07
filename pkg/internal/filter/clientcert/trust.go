package clientcert

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/revocation"
)

// Failures are worded as OpenSSL words them, since backends read them in ssl-client-verify.
var (
	errUnknownIssuer = errors.New("unable to verify the first certificate")
	errSelfSigned    = errors.New("self-signed certificate")
	errExpired       = errors.New("certificate has expired")
	errNotYetValid   = errors.New("certificate is not yet valid")
	errPurpose       = errors.New("unsuitable certificate purpose")
	errChainTooLong  = errors.New("certificate chain too long")
	errRejected      = errors.New("certificate rejected")
)

const certificateBlock = "CERTIFICATE"

// Trust is a set of authorities with their revocation lists.
type Trust struct {
	roots, intermediates *x509.CertPool
	revocations          revocation.Lists
}

// ParseTrust reads PEM certificates and, if there are any, PEM revocation lists.
func ParseTrust(authorities, revocationLists []byte) (*Trust, error) {
	certificates, err := x509.ParseCertificates(bytes.Join(certificateBlocks(authorities), nil))
	if err != nil {
		return nil, fmt.Errorf("an authority's certificate is malformed: %w", err)
	}
	if len(certificates) == 0 {
		return nil, errors.New("there is no certificate of an authority in PEM form")
	}
	t := &Trust{roots: x509.NewCertPool(), intermediates: x509.NewCertPool()}
	for _, certificate := range certificates {
		// A chain must run on to the root, or the root's revocation of an intermediate would go unseen.
		if !selfIssued(certificate) && slices.ContainsFunc(certificates, func(other *x509.Certificate) bool { return issued(other, certificate) }) {
			t.intermediates.AddCert(certificate)
		} else {
			t.roots.AddCert(certificate)
		}
	}
	t.revocations, err = revocation.Parse(revocationLists)
	return t, err
}

func certificateBlocks(data []byte) (blocks [][]byte) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == certificateBlock {
			blocks = append(blocks, block.Bytes)
		}
	}
	return blocks
}

func selfIssued(c *x509.Certificate) bool { return bytes.Equal(c.RawIssuer, c.RawSubject) }

func issued(issuer, c *x509.Certificate) bool {
	return bytes.Equal(c.RawIssuer, issuer.RawSubject) && c.CheckSignatureFrom(issuer) == nil
}

// verify checks what a client sent, its own certificate first.
func (t *Trust) verify(sent []*x509.Certificate, maxIntermediates int, now time.Time) error {
	leaf, intermediates := sent[0], t.intermediates.Clone()
	for _, certificate := range sent[1:] {
		intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(x509.VerifyOptions{
		Roots: t.roots, Intermediates: intermediates, CurrentTime: now,
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return reword(err, leaf, now)
	}
	err = errChainTooLong
	for _, chain := range chains {
		if len(chain)-2 > maxIntermediates {
			continue
		}
		if err = cmp.Or(t.revocations.Check(chain), t.revocations.Cover(chain, now)); err == nil {
			break
		}
	}
	return err
}

func reword(err error, leaf *x509.Certificate, now time.Time) error {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	_, isUnknown := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case isUnknown && selfIssued(leaf):
		return errSelfSigned
	case isUnknown:
		return errUnknownIssuer
	case now.Before(leaf.NotBefore):
		return errNotYetValid
	case isInvalid && invalid.Reason == x509.Expired:
		return errExpired
	case isInvalid && invalid.Reason == x509.IncompatibleUsage:
		return errPurpose
	}
	return errRejected
}

// OnlyCertificates drops all else from PEM data, such as a key that was bundled by mistake.
func OnlyCertificates(data []byte) (certificates []byte) {
	for _, block := range certificateBlocks(data) {
		certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: block})...)
	}
	return certificates
}
