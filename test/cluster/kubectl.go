//go:build linux

package cluster

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Env returns the environment in which a program acts as the cluster's administrator.
func (c *Cluster) Env() []string {
	env := append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl"))
	if assets := os.Getenv(assetsVariable); assets != "" {
		env = append(env, "PATH="+assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	return env
}

// Kubectl runs kubectl as the administrator, and returns all that it printed, warnings too.
func (c *Cluster) Kubectl(stdin string, args ...string) (string, error) {
	cmd := exec.Command(asset("kubectl"), args...)
	cmd.Env = c.Env()
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// MustKubectl is Kubectl with no input. The test fails if kubectl does.
func (c *Cluster) MustKubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := c.Kubectl("", args...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Apply applies YAML manifests, and returns all that kubectl printed.
func (c *Cluster) Apply(t testing.TB, manifests string) string {
	t.Helper()
	out, err := c.Kubectl(manifests, "apply", "--filename=-")
	if err != nil {
		t.Fatalf("kubectl apply: %v\n%s", err, out)
	}
	return out
}
