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

// With cgo on, go lists the files that would use it.
func TestOurCodeInTheProxyIsMemorySafe(t *testing.T) {
	const ours = `{{if and .Module .Module.Main}}{{.ImportPath}} {{.Imports}} {{.SFiles}}{{"\n"}}{{end}}`
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", ours, "lintel.dev/lintel/cmd/proxy")
	list.Env = append(list.Environ(), "CGO_ENABLED=1")
	output, err := list.Output()
	if err != nil || !strings.Contains(string(output), "\nlintel.dev/lintel/pkg/internal/http1 ") {
		t.Fatalf("go list: %v, with %s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" []\n", r) })
		if slices.ContainsFunc(words, func(word string) bool { return word == "unsafe" || word == "C" || strings.HasSuffix(word, ".s") }) {
			t.Errorf("%s uses unsafe, cgo or assembly", words[0])
		}
	}
}
