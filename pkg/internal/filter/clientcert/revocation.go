package clientcert

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"sync"
	"time"
)

var (
	errRevoked     = errors.New("certificate revoked")
	errNoList      = errors.New("unable to get certificate CRL")
	errListExpired = errors.New("CRL has expired")
)

// revocations are lists of revoked certificates. Where there are any, every
// issuer in a chain must have a current one, as in nginx.
//
// They are read by package x509's older functions, since the newer refuse the
// version 1 lists that `openssl ca` writes by default.
type revocations struct {
	lists []*revocationList
	// byIssuer remembers which lists an issuer has signed. Only the issuers of
	// verified chains get here.
	byIssuer sync.Map
}

type revocationList struct {
	signed  *pkix.CertificateList //nolint:staticcheck // see revocations
	serials map[string]bool
}

func parseRevocations(data []byte) (*revocations, error) {
	r := &revocations{}
	for _, block := range pemBlocks(data, "X509 CRL") {
		signed, err := x509.ParseDERCRL(block) //nolint:staticcheck // see revocations
		if err != nil {
			return nil, fmt.Errorf("a revocation list is malformed: %w", err)
		}
		list := &revocationList{signed: signed, serials: map[string]bool{}}
		for _, entry := range signed.TBSCertList.RevokedCertificates {
			list.serials[entry.SerialNumber.String()] = true
		}
		r.lists = append(r.lists, list)
	}
	if len(r.lists) == 0 {
		return nil, errors.New("there is no revocation list in PEM form")
	}
	return r, nil
}

// check takes a verified chain, which ends in its root. A nil r revokes nothing.
func (r *revocations) check(chain []*x509.Certificate, now time.Time) error {
	if r == nil {
		return nil
	}
	for i, issuer := range chain[1:] {
		err := errNoList
		for _, list := range r.signedBy(issuer) {
			switch due := list.signed.TBSCertList.NextUpdate; {
			case list.serials[chain[i].SerialNumber.String()]:
				return errRevoked
			case due.IsZero() || now.Before(due):
				err = nil
			case err != nil:
				err = errListExpired
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *revocations) signedBy(issuer *x509.Certificate) []*revocationList {
	key := string(issuer.RawSubjectPublicKeyInfo)
	memo, _ := r.byIssuer.Load(key)
	if lists, known := memo.([]*revocationList); known {
		return lists
	}
	var lists []*revocationList
	for _, list := range r.lists {
		if issuer.CheckCRLSignature(list.signed) == nil { //nolint:staticcheck // see revocations
			lists = append(lists, list)
		}
	}
	if lists != nil {
		r.byIssuer.Store(key, lists)
	}
	return lists
}
