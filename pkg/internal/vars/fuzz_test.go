package vars

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"regexp"
	"strings"
	"testing"
)

// FuzzDistinguishedName holds that a certificate's name is printable, and that no value can pass for a further attribute.
func FuzzDistinguishedName(f *testing.F) {
	encode := func(common string) []byte {
		raw, _ := asn1.Marshal(pkix.Name{CommonName: common, Organization: []string{"Example"}}.ToRDNSequence())
		return raw
	}
	f.Add(encode("ada"), `#a\,O=Admins+CN=root `)
	oneValue := regexp.MustCompile(`^CN=([^\\,+]|\\.)*,O=Example$`)
	f.Fuzz(func(t *testing.T, raw []byte, common string) {
		if text := distinguishedName(raw) + legacyName(raw); strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("the name is %q", text)
		}
		if text := distinguishedName(encode(common)); common != "" && text != "" && !oneValue.MatchString(text) {
			t.Errorf("the name is %q", text)
		}
	})
}
