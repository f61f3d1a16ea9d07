package vars

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// attributeNames are OpenSSL's short names. Package pkix knows fewer, reorders
// attributes and escapes otherwise, and users match on the exact text.
var attributeNames = map[string]string{
	"2.5.4.3": "CN", "2.5.4.4": "SN", "2.5.4.5": "serialNumber", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST",
	"2.5.4.9": "street", "2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.12": "title", "2.5.4.13": "description",
	"2.5.4.15": "businessCategory", "2.5.4.17": "postalCode", "2.5.4.41": "name", "2.5.4.42": "GN",
	"2.5.4.43": "initials", "2.5.4.44": "generationQualifier", "2.5.4.46": "dnQualifier", "2.5.4.65": "pseudonym",
	"2.5.4.72": "role", "2.5.4.97": "organizationIdentifier",
	"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
	"1.2.840.113549.1.9.1": "emailAddress", "1.2.840.113549.1.9.2": "unstructuredName",
	"1.3.6.1.4.1.311.60.2.1.1": "jurisdictionL", "1.3.6.1.4.1.311.60.2.1.2": "jurisdictionST",
	"1.3.6.1.4.1.311.60.2.1.3": "jurisdictionC",
}

// distinguishedName is the form of RFC 2253: "CN=ada,O=Example".
func distinguishedName(raw []byte) string {
	groups := attributeGroups(raw, func(attribute pkix.AttributeTypeAndValue) string {
		name, known := attributeNames[attribute.Type.String()]
		if text, isText := attribute.Value.(string); known && isText {
			return name + "=" + escapeAttribute(text)
		}
		encoded, _ := asn1.Marshal(attribute.Value)
		return fmt.Sprintf("%s=#%X", attribute.Type, encoded)
	})
	var parts []string
	for _, group := range slices.Backward(groups) {
		slices.Reverse(group)
		parts = append(parts, strings.Join(group, "+"))
	}
	return strings.Join(parts, ",")
}

func escapeAttribute(text string) string {
	var out []byte
	for i, b := range []byte(text) {
		switch {
		case b < ' ' || b > '~':
			out = fmt.Appendf(out, `\%02X`, b)
		case strings.IndexByte(`,+"\<>;`, b) >= 0, i == 0 && b == '#', b == ' ' && (i == 0 || i == len(text)-1):
			out = append(out, '\\', b)
		default:
			out = append(out, b)
		}
	}
	return string(out)
}

// legacyName is the older form: "/O=Example/CN=ada".
func legacyName(raw []byte) string {
	var out strings.Builder
	for _, group := range attributeGroups(raw, legacyAttribute) {
		out.WriteString("/" + strings.Join(group, "+"))
	}
	return out.String()
}

func legacyAttribute(attribute pkix.AttributeTypeAndValue) string {
	name, known := attributeNames[attribute.Type.String()]
	if !known {
		name = attribute.Type.String()
	}
	out := []byte(name + "=")
	for _, b := range fmt.Append(nil, attribute.Value) {
		switch {
		case b < ' ' || b > '~':
			out = fmt.Appendf(out, `\x%02X`, b)
		case b == '/' || b == '+':
			out = append(out, '\\', b)
		default:
			out = append(out, b)
		}
	}
	return string(out)
}

// attributeGroups spells the attributes of a name in the certificate's order.
func attributeGroups(raw []byte, spell func(pkix.AttributeTypeAndValue) string) [][]string {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(raw, &sequence); err != nil {
		return nil
	}
	groups := make([][]string, len(sequence))
	for i, set := range sequence {
		for _, attribute := range set {
			groups[i] = append(groups[i], spell(attribute))
		}
	}
	return groups
}
