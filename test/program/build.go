// Package program builds this module's programs and runs them for black-box tests.
package program

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var moduleRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("asking go for the module's root: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

// Root returns the directory that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// Build returns the path of the binary of a main package, such as "./cmd/lintel".
func Build(t testing.TB, pkg string) string {
	t.Helper()
	binary, err := Compile(pkg)
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

var builds sync.Map // package -> func() (string, error)

// Compile is Build for callers that run outside a test's goroutine. It builds a
// package once per process, into bin/, where go skips a binary that is up to date.
func Compile(pkg string) (string, error) {
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return compile(pkg) }))
	return build.(func() (string, error))()
}

func compile(pkg string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", path.Base(pkg))
	cmd := exec.Command("go", "build", "-trimpath", "-o", binary, pkg)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return binary, nil
}
