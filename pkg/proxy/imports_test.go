package proxy

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The proxy faces strangers, and so must not be able to talk to the API server.
func TestTheProxyImportsNothingOfKubernetes(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "lintel.dev/lintel/cmd/proxy").Output()
	packages := strings.Fields(string(output))
	if err != nil || !slices.Contains(packages, "lintel.dev/lintel/pkg/internal/dataplane") {
		t.Fatalf("go list: %v, with %d packages", err, len(packages))
	}
	for _, name := range packages {
		if domain, _, _ := strings.Cut(name, "/"); strings.HasSuffix(domain, "k8s.io") || domain == "knative.dev" {
			t.Errorf("cmd/proxy imports %s", name)
		}
	}
}
