//go:build linux

package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"lintel.dev/lintel/test/sandbox"
)

const assetsVariable = "KUBEBUILDER_ASSETS"

// Main is the TestMain of every suite that starts a cluster. It runs the tests
// in a sandbox, and exits.
func Main(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	if !sandbox.Inside() {
		if err := checkAssets(); err != nil {
			return 0, err
		}
		// Listing the programs' packages fetches their modules, while there still is a network.
		list := exec.Command("go", "list", "-deps", "lintel.dev/lintel/cmd/...")
		list.Stderr = os.Stderr
		if err := list.Run(); err != nil {
			return 0, fmt.Errorf("fetching modules: %w", err)
		}
	}
	return sandbox.Run(m)
}

func checkAssets() error {
	var errs []error
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kubectl"} {
		if _, err := exec.LookPath(asset(name)); err != nil {
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%w\nrun this suite through hack/test.sh, which installs these programs, or name their directory in %s",
			err, assetsVariable)
	}
	return nil
}

// asset returns the command that runs one of Kubernetes' programs.
func asset(name string) string {
	return filepath.Join(os.Getenv(assetsVariable), name)
}
