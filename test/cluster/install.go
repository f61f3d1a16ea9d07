//go:build linux

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/test/program"
)

// Shipped returns the manifests of config/ that match patterns such as "100-namespace" or "hub/*".
func Shipped(t testing.TB, patterns ...string) string {
	t.Helper()
	var manifests strings.Builder
	for _, pattern := range patterns {
		files, err := filepath.Glob(filepath.Join(program.Root(t), "config", pattern+".yaml"))
		if len(files) == 0 {
			t.Fatalf("No file of config/ matches %q (%v)", pattern, err)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&manifests, "---\n%s", content)
		}
	}
	return manifests.String()
}

// Install is Apply for manifests that may draw no warning, such as that of a namespace's Pod Security profile.
func (c *Cluster) Install(t testing.TB, manifests string) {
	t.Helper()
	if output := c.Apply(t, manifests); strings.Contains(output, "Warning:") {
		t.Errorf("The installation drew a warning:\n%s", output)
	}
}
