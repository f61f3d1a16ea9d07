// Package openssl reads OpenSSL's names for ciphers, curves and versions as those of crypto/tls.
package openssl

import (
	"crypto/tls"
	"slices"
	"strings"
)

// suite is a cipher suite up to TLS 1.2, with every word that selects it.
type suite struct {
	id    uint16
	words []string
}

// The words that OpenSSL has for each part of a suite.
const (
	everySuite = "ALL DEFAULT HIGH "
	ecdheECDSA = "ECDHE EECDH kECDHE kEECDH ECDH ECDSA aECDSA "
	ecdheRSA   = "ECDHE EECDH kECDHE kEECDH ECDH aRSA "
	plainRSA   = "RSA kRSA aRSA "
	aes128GCM  = "AES AES128 AESGCM TLSv1.2 FIPS "
	aes256GCM  = "AES AES256 AESGCM TLSv1.2 FIPS "
	chacha20   = "CHACHA20 TLSv1.2 "
	aes128SHA2 = "AES AES128 CBC SHA256 TLSv1.2 FIPS "
	aes128SHA1 = "AES AES128 CBC SHA SHA1 FIPS "
	aes256SHA1 = "AES AES256 CBC SHA SHA1 FIPS "
)

// suites are those that both crypto/tls and OpenSSL 3 have.
var suites = []suite{
	named(tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, ecdheECDSA+aes256GCM+"ECDHE-ECDSA-AES256-GCM-SHA384"),
	named(tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, ecdheRSA+aes256GCM+"ECDHE-RSA-AES256-GCM-SHA384"),
	named(tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, ecdheECDSA+chacha20+"ECDHE-ECDSA-CHACHA20-POLY1305"),
	named(tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, ecdheRSA+chacha20+"ECDHE-RSA-CHACHA20-POLY1305"),
	named(tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, ecdheECDSA+aes128GCM+"ECDHE-ECDSA-AES128-GCM-SHA256"),
	named(tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, ecdheRSA+aes128GCM+"ECDHE-RSA-AES128-GCM-SHA256"),
	named(tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, ecdheECDSA+aes128SHA2+"ECDHE-ECDSA-AES128-SHA256"),
	named(tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, ecdheRSA+aes128SHA2+"ECDHE-RSA-AES128-SHA256"),
	named(tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, ecdheECDSA+aes256SHA1+"TLSv1 TLSv1.0 ECDHE-ECDSA-AES256-SHA"),
	named(tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, ecdheRSA+aes256SHA1+"TLSv1 TLSv1.0 ECDHE-RSA-AES256-SHA"),
	named(tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, ecdheECDSA+aes128SHA1+"TLSv1 TLSv1.0 ECDHE-ECDSA-AES128-SHA"),
	named(tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, ecdheRSA+aes128SHA1+"TLSv1 TLSv1.0 ECDHE-RSA-AES128-SHA"),
	named(tls.TLS_RSA_WITH_AES_256_GCM_SHA384, plainRSA+aes256GCM+"AES256-GCM-SHA384"),
	named(tls.TLS_RSA_WITH_AES_128_GCM_SHA256, plainRSA+aes128GCM+"AES128-GCM-SHA256"),
	named(tls.TLS_RSA_WITH_AES_128_CBC_SHA256, plainRSA+aes128SHA2+"AES128-SHA256"),
	named(tls.TLS_RSA_WITH_AES_256_CBC_SHA, plainRSA+aes256SHA1+"SSLv3 AES256-SHA"),
	named(tls.TLS_RSA_WITH_AES_128_CBC_SHA, plainRSA+aes128SHA1+"SSLv3 AES128-SHA"),
}

func named(id uint16, words string) suite {
	return suite{id, strings.Fields(everySuite + words + " " + tls.CipherSuiteName(id))}
}

// Ciphers is a cipher list, evaluated. It is a set, since crypto/tls keeps an order of its own.
type Ciphers struct {
	Suites []uint16
	// Unavailable are the entries that were to add suites, and added none that crypto/tls has.
	Unavailable []string
}

// ParseCiphers evaluates a list. As in OpenSSL, an entry that is not known selects nothing.
func ParseCiphers(list string) Ciphers {
	var ciphers Ciphers
	enabled, banned := map[uint16]bool{}, map[uint16]bool{}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(":, ", r) }) {
		// What follows an @ sets the order or a security level.
		entry, _, _ = strings.Cut(entry, "@")
		selector := strings.TrimLeft(entry, "!-+")
		selected := selectSuites(selector)
		for _, id := range selected {
			switch entry[0] {
			case '!':
				banned[id] = true
			case '-':
				enabled[id] = false
			case '+':
			default:
				enabled[id] = true
			}
		}
		if selector == entry && selector != "" && len(selected) == 0 && !isTLS13(selector) {
			ciphers.Unavailable = append(ciphers.Unavailable, entry)
		}
	}
	for _, s := range suites {
		if enabled[s.id] && !banned[s.id] {
			ciphers.Suites = append(ciphers.Suites, s.id)
		}
	}
	return ciphers
}

// selectSuites returns the suites that have all of the words between plus signs.
func selectSuites(selector string) []uint16 {
	var selected []uint16
	words := strings.Split(selector, "+")
	for _, s := range suites {
		if !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(s.words, word) }) {
			selected = append(selected, s.id)
		}
	}
	return selected
}

// isTLS13 knows the suites that are always on, and that lists often name all the same.
func isTLS13(name string) bool {
	return strings.HasPrefix(name, "TLS_AES_") || strings.HasPrefix(name, "TLS_CHACHA20_")
}

// Config returns the suites for a tls.Config. There, none would mean the
// defaults, so an empty set becomes one suite that only TLS 1.3 has.
func (c Ciphers) Config() []uint16 {
	if len(c.Suites) == 0 {
		return []uint16{tls.TLS_AES_128_GCM_SHA256}
	}
	return c.Suites
}
