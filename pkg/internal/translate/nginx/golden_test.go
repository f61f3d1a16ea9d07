package nginx_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

var updateGolden = flag.Bool("update", false, "rewrite the .golden files in testdata")

// TestGolden translates each testdata/NAME.yaml, and compares the model and the findings with NAME.golden.
// To keep those short, they leave out whatever one plain Ingress yields too.
func TestGolden(t *testing.T) {
	inputs, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("no inputs: %v", err)
	}
	usual := describeTranslation(t, ingresstest.Ingress("plain", nil, "plain.invalid Prefix /plain plain"))
	for _, input := range inputs {
		t.Run(filepath.Base(input), func(t *testing.T) {
			manifests, err := os.ReadFile(input)
			if err != nil {
				t.Fatal(err)
			}
			lines := describeTranslation(t, ingresstest.Parse(t, string(manifests))...)
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "    ") && slices.Contains(usual, line) })
			got, golden := strings.Join(lines, "\n")+"\n", strings.TrimSuffix(input, ".yaml")+".golden"
			if *updateGolden {
				if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			expected, err := os.ReadFile(golden)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(expected), got); diff != "" {
				t.Errorf("-want +got (go test -update rewrites it):\n%s", diff)
			}
		})
	}
}

func describeTranslation(t *testing.T, objects ...translate.Object) []string {
	t.Helper()
	source, options := translate.NewMemory(), ingresstest.Options()
	options.EnableSSLPassthrough = true
	options.TCPServicesConfigMap = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "tcp"}
	for _, object := range objects {
		source.Put(object)
	}
	engine := translate.NewEngine(source, options, nginx.Translator{})
	var lines []string
	for _, entry := range engine.Update().Delta.Put {
		lines = append(lines, entry.Key.String())
		lines = append(lines, describeFields(t, entry.Redacted().Body, "routes", "name", "hostSet")...)
		if resource, _ := entry.Decode(); entry.Key.Kind == model.KindHost {
			lines = append(lines, describeRoutes(t, resource.(*model.Host).Routes)...)
		}
	}
	for _, f := range engine.AllFindings() {
		if f.Field != "" || f.Object.Kind != translate.ConfigMap {
			lines = append(lines, describeFinding(f))
		}
	}
	return lines
}

func describeRoutes(t *testing.T, routes []model.Route) []string {
	t.Helper()
	var lines []string
	for _, route := range routes {
		lines = append(lines, strings.TrimSpace(fmt.Sprintln("-", route.Match.Path.Type, route.Match.Path.Value, route.Origin.Name, route.Origin.Field)))
		for _, filter := range route.Filters {
			lines = append(lines, fmt.Sprintf("    filter %s %s", filter.Kind, filter.Config))
		}
		body, err := json.Marshal(route)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, describeFields(t, body, "match", "origin", "filters")...)
	}
	return lines
}

func describeFields(t *testing.T, object []byte, except ...string) []string {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for name, text := range fields {
		if !slices.Contains(except, name) {
			lines = append(lines, fmt.Sprintf("    %s: %s", name, text))
		}
	}
	slices.Sort(lines)
	return lines
}

func describeFinding(f finding.Finding) string {
	line := strings.ReplaceAll(f.String(), translate.DefaultAnnotationsPrefix+"/", "")
	if f.Effect != finding.Served {
		line += " [" + string(f.Effect) + "]"
	}
	if f.Differs {
		line += " [differs]"
	}
	return line
}
