package v1alpha1

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

type schemaNode struct {
	Pattern    string                `yaml:"pattern"`
	AllOf      []schemaNode          `yaml:"allOf"`
	Items      *schemaNode           `yaml:"items"`
	Properties map[string]schemaNode `yaml:"properties"`
}

// One stored policy that does not decode would keep informers from listing any.
func TestAllThatTheSchemaAdmitsDecodes(t *testing.T) {
	text, err := os.ReadFile("../../../../config/300-routepolicy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var crd struct {
		Spec struct {
			Versions []struct{ Schema map[string]schemaNode }
		}
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	root := crd.Spec.Versions[0].Schema["openAPIV3Schema"].Properties["spec"]
	for _, path := range [][]string{
		{"bodyLimit"}, {"externalAuth", "timeout"}, {"rateLimit", "limits", "per"}, {"rateLimit", "redis", "timeout"},
		{"circuitBreaker", "openFor"}, {"healthCheck", "interval"}, {"healthCheck", "timeout"},
	} {
		node, opening, closing := root, "", ""
		for _, name := range path {
			if node.Items != nil {
				node, opening, closing = *node.Items, opening+"[", "]"+closing
			}
			node, opening, closing = node.Properties[name], opening+`{"`+name+`":`, "}"+closing
		}
		rapid.Check(t, func(t *rapid.T) {
			value := rapid.OneOf(rapid.StringMatching(`[0-9]{1,20}(\.[0-9]{1,3})?(d|h|ms|Mi|e1\.5|)`), rapid.StringMatching(`[0-9]{1,5}(h|Gi)`)).Draw(t, "value")
			for _, p := range append(node.AllOf, node) {
				if !regexp.MustCompile(p.Pattern).MatchString(value) {
					return
				}
			}
			if err := json.Unmarshal([]byte(opening+`"`+value+`"`+closing), &RoutePolicySpec{}); err != nil {
				t.Fatalf("%v: %v", path, err)
			}
		})
	}
}
