package board

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned/scheme"
	"lintel.dev/lintel/pkg/internal/terminal"
)

var update = flag.Bool("update", false, "Rewrite the expected output in testdata.")

// fleet returns those objects of testdata that the API server would list for a query.
func fleet(t *testing.T, query Query) (found objects) {
	text, err := os.ReadFile("testdata/fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(string(text), "---\n") {
		object, kind, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(document), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		name := object.(interface{ GetName() string }).GetName()
		if map[string]bool{
			"Bundle":         query.Bundle == "" || query.Bundle == name,
			"BundleRevision": query.Bundle != "",
			"Site":           query.Site == "" || query.Site == name,
			"Assignment":     query.narrow() && (query.Bundle == "" || query.Bundle == name),
		}[kind.Kind] {
			found.add(object)
		}
	}
	return found
}

func TestOutput(t *testing.T) {
	for file, query := range map[string]Query{
		"fleet.txt": {}, "bundle.txt": {Bundle: "storefront"}, "site.txt": {Site: "shop-1"}, "bundle.json": {Bundle: "storefront", Site: "shop-2"},
	} {
		b, err := build(query, fleet(t, query))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if filepath.Ext(file) == ".json" {
			encoder := json.NewEncoder(&got)
			encoder.SetIndent("", "  ")
			err = encoder.Encode(b)
		} else {
			page := terminal.NewPage(&got)
			b.Print(page)
			err = page.Flush()
		}
		if file = filepath.Join("testdata", file); err == nil && *update {
			err = os.WriteFile(file, []byte(got.String()), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		want, _ := os.ReadFile(file)
		if diff := cmp.Diff(string(want), got.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}

func TestOnlyTheBundlesShownCallForAnOperator(t *testing.T) {
	for query, want := range map[Query]bool{
		{}: true, {Bundle: "storefront"}: true, {Bundle: "tills"}: false, {Site: "shop-1"}: true, {Site: "shop-3"}: false,
	} {
		if b, err := build(query, fleet(t, query)); err != nil || b.NeedsOperator() != want {
			t.Errorf("%+v: want %t, got the opposite or %v", query, want, err)
		}
	}
}
