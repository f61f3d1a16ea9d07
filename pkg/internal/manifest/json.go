package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
)

// jsonEscape matches the two escapes that JSON has and the YAML parser lacks, an
// escaped slash and a surrogate pair, and the escaped backslash that could be mistaken for their start.
var jsonEscape = regexp.MustCompile(`\\(\\|/|u[dD][89abAB]..\\u[dD][c-fC-F]..)`)

// jsonAsYAML lets one parser read both. No line moves.
func jsonAsYAML(text []byte) []byte {
	if !bytes.ContainsRune(text, '\\') || !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var plain string
		if escape[1] == '\\' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &plain) != nil {
			return escape
		}
		return []byte(plain)
	})
}
