//go:build linux

// Package cluster runs a real Kubernetes control plane for tests: etcd,
// kube-apiserver with RBAC on, and kube-controller-manager. Package node adds a
// node that runs pods.
//
// A suite calls Main from its TestMain, and then Start in any test.
package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"lintel.dev/lintel/test/program"
)

// Cluster is one control plane, with a network of its own.
type Cluster struct {
	*Network

	// Kubeconfig is the path of the administrator's kubeconfig, from which Config and Client are made.
	Kubeconfig string
	Config     *rest.Config
	Client     kubernetes.Interface

	// owner is the test that called Start. The API server lives as long as it
	// does, also when one of its subtests has restarted it.
	owner     testing.TB
	dir       string
	apiServer *program.Process
}

// Start returns a cluster that is ready for use, and stops it when the test
// ends. Several clusters may run at once, and can reach each other.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{Network: newNetwork(t), owner: t, dir: t.TempDir()}
	token := c.writeCredentials(t)
	c.Kubeconfig = c.writeKubeconfig(t, token)

	var err error
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		t.Fatal(err)
	}
	c.Config.QPS = -1
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		t.Fatal(err)
	}

	c.startEtcd(t)
	c.StartAPIServer(t)
	c.startControllerManager(t)
	return c
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) writeFile(t testing.TB, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
		t.Fatal(err)
	}
}
