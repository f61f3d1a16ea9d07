package nginx

import (
	"strings"
	"testing"
)

func TestEveryOptionIsDocumented(t *testing.T) {
	for _, e := range features.entries {
		if e.in == 0 || e.typeName == "" || !strings.HasSuffix(e.doc, ".") {
			t.Errorf("%s needs a carrier, a type, and a doc that is a sentence", e.name)
		}
	}
}
