//go:build linux && suite

package cluster_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestCluster(t *testing.T) {
	c := cluster.Start(t)

	t.Run("has no route outside", func(t *testing.T) {
		if routes := program.Run(t, exec.Command("ip", "route", "show", "table", "all", "default")); routes != "" {
			t.Errorf("Default routes: %s", routes)
		}
	})

	t.Run("enforces RBAC", func(t *testing.T) {
		config, err := clientcmd.BuildConfigFromFlags("", c.KubeconfigFor(t, "default", "default"))
		if err != nil {
			t.Fatal(err)
		}
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) {
			t.Errorf("Listing Secrets with no role: got %v, want Forbidden", err)
		}
	})

	t.Run("keeps its objects across a restart", func(t *testing.T) {
		address := c.Listen(t).Addr().(*net.TCPAddr).IP.String()
		c.Apply(t, `---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: kept},
addressType: IPv4, endpoints: [{addresses: [`+address+`]}]}`)
		c.StopAPIServer(t)
		if _, err := c.Client.Discovery().ServerVersion(); err == nil {
			t.Error("The stopped API server answers")
		}
		c.StartAPIServer(t)
		if got := c.MustKubectl(t, "get", "endpointslice", "kept"); !strings.Contains(got, address) {
			t.Errorf("After the restart: %s", got)
		}
	})
}
