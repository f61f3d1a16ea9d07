// Package revocation checks certificates against revocation lists.
package revocation

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

// ErrRevoked is returned for a chain with a revoked certificate in it.
var ErrRevoked = errors.New("certificate revoked")

// Lists are parsed revocation lists. The zero value revokes nothing.
type Lists []*x509.RevocationList

// Parse reads any number of PEM lists.
func Parse(text []byte) (Lists, error) {
	var lists Lists
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		list, err := x509.ParseRevocationList(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("reading a revocation list: %w", err)
		}
		lists = append(lists, list)
	}
	if len(lists) == 0 && len(text) > 0 {
		return nil, errors.New("the revocation list is not in PEM form")
	}
	return lists, nil
}

// Check takes a verified chain, leaf first. A list counts only for the
// certificates of the authority that signed it.
func (l Lists) Check(chain []*x509.Certificate) error {
	for i := 1; i < len(chain); i++ {
		for _, list := range l {
			for _, entry := range list.RevokedCertificateEntries {
				if entry.SerialNumber.Cmp(chain[i-1].SerialNumber) == 0 && list.CheckSignatureFrom(chain[i]) == nil {
					return ErrRevoked
				}
			}
		}
	}
	return nil
}
