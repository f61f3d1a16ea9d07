package apply_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lintel.dev/lintel/pkg/internal/apply"
)

func TestParseReadsFilesAsPeopleSaveThem(t *testing.T) {
	const (
		first  = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}}`
		second = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "b"}}`
		plain  = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n---\napiVersion: v1\nkind: Service\nmetadata: {name: b}\n"
	)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":           plain,
		"CRLF and BOM":    "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":          wide,
		"empty documents": "---\n# Source: chart\n---\n" + plain + "---\n\n",
		"JSON":            first + "\n" + second,
		"a list":          "apiVersion: v1\nkind: List\nitems: [" + first + "," + second + "]",
	} {
		objects, err := apply.Parse([]byte(text))
		var names []string
		for _, object := range objects {
			names = append(names, object.GetName())
		}
		if err != nil || !slices.Equal(names, []string{"a", "b"}) {
			t.Errorf("%s: got %v, %v", name, names, err)
		}
	}
}

func TestParseNamesTheDocumentAndQuotesNothing(t *testing.T) {
	_, err := apply.Parse([]byte("apiVersion: v1\nkind: Service\n---\ndata: {key: hunter2}\n"))
	if err == nil || !strings.Contains(err.Error(), "document 2") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
