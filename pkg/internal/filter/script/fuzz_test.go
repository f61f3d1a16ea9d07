package script

import (
	"bytes"
	"net/url"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// FuzzEscapes holds that a group stays one argument, and that decoding a location makes no character that could end a header.
func FuzzEscapes(f *testing.F) {
	f.Add([]byte("/a%2Fb%0d%0a%25%3f%41&c=d+e;f %"))
	f.Fuzz(func(t *testing.T, text []byte) {
		query, err := url.ParseQuery(string(appendEscapedArgument([]byte("q="), text)))
		if err != nil || len(query) != 1 || query.Get("q") != string(text) {
			t.Errorf("the query reads as %q, %v", query, err)
		}
		decoded := unescapeLocation(text)
		if exchange.ValidValue(text) && !exchange.ValidValue(decoded) || bytes.Count(decoded, []byte("#")) != bytes.Count(text, []byte("#")) {
			t.Errorf("the location is %q", decoded)
		}
	})
}
