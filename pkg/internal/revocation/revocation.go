// Package revocation checks certificates against revocation lists.
//
// It uses package x509's older functions, since the newer refuse the version 1
// lists that `openssl ca` writes by default.
package revocation

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// The failures are worded as in OpenSSL, since backends are told them.
var (
	ErrRevoked = errors.New("certificate revoked")
	ErrNoList  = errors.New("unable to get certificate CRL")
	ErrOverdue = errors.New("CRL has expired")
)

// Lists are parsed revocation lists. With none, every chain passes.
type Lists []*list

type list struct {
	signed  *pkix.CertificateList
	serials map[string]bool
	// signers has the verdict for each issuer's key that was tried, since a
	// signature covers the whole list. Only verified chains get here.
	signers sync.Map
}

// Parse reads any number of PEM lists.
func Parse(text []byte) (Lists, error) {
	var lists Lists
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		signed, err := x509.ParseDERCRL(block.Bytes) //nolint:staticcheck // see the package's comment
		if err != nil {
			return nil, fmt.Errorf("a revocation list is malformed: %w", err)
		}
		l := &list{signed: signed, serials: map[string]bool{}}
		for _, entry := range signed.TBSCertList.RevokedCertificates {
			l.serials[entry.SerialNumber.String()] = true
		}
		lists = append(lists, l)
	}
	if len(lists) == 0 && len(text) > 0 {
		return nil, errors.New("the revocation list is not in PEM form")
	}
	return lists, nil
}

// Check takes a verified chain, leaf first. A list counts only for the
// certificates of the authority that signed it.
func (lists Lists) Check(chain []*x509.Certificate) error {
	for i := 1; i < len(chain); i++ {
		serial := chain[i-1].SerialNumber.String()
		if slices.ContainsFunc(lists, func(l *list) bool { return l.serials[serial] && l.signedBy(chain[i]) }) {
			return ErrRevoked
		}
	}
	return nil
}

// Cover checks that each issuer in a verified chain has a list that is not overdue.
func (lists Lists) Cover(chain []*x509.Certificate, now time.Time) error {
	if len(lists) == 0 {
		return nil
	}
	for _, issuer := range chain[1:] {
		switch {
		case slices.ContainsFunc(lists, func(l *list) bool { return l.current(now) && l.signedBy(issuer) }):
		case slices.ContainsFunc(lists, func(l *list) bool { return l.signedBy(issuer) }):
			return ErrOverdue
		default:
			return ErrNoList
		}
	}
	return nil
}

func (l *list) current(now time.Time) bool {
	due := l.signed.TBSCertList.NextUpdate
	return due.IsZero() || now.Before(due)
}

func (l *list) signedBy(issuer *x509.Certificate) bool {
	key := string(issuer.RawSubjectPublicKeyInfo)
	signed, known := l.signers.Load(key)
	if !known {
		signed = issuer.CheckCRLSignature(l.signed) == nil //nolint:staticcheck // see the package's comment
		l.signers.Store(key, signed)
	}
	return signed == true
}
