//go:build linux

package cluster

import (
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const (
	etcdClientPort = 2379
	etcdPeerPort   = 2380
	apiServerPort  = 6443
)

// APIServer returns the address of the API server.
func (c *Cluster) APIServer() netip.AddrPort { return netip.AddrPortFrom(c.Gateway, apiServerPort) }

func (c *Cluster) etcdURL(port uint16) string {
	return "http://" + netip.AddrPortFrom(c.Gateway, port).String()
}

func (c *Cluster) startEtcd(t testing.TB) {
	program.Start(t, exec.Command(asset("etcd"),
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+c.etcdURL(etcdClientPort),
		"--advertise-client-urls="+c.etcdURL(etcdClientPort),
		"--listen-peer-urls="+c.etcdURL(etcdPeerPort),
		"--logger=zap", "--log-level=error",
	))
}

// StartAPIServer starts the API server again after StopAPIServer, and waits until it is ready.
func (c *Cluster) StartAPIServer(t testing.TB) {
	t.Helper()
	c.apiServer = program.Start(c.owner, exec.Command(asset("kube-apiserver"),
		"--etcd-servers="+c.etcdURL(etcdClientPort),
		"--bind-address="+c.Gateway.String(),
		"--advertise-address="+c.Gateway.String(),
		"--secure-port="+strconv.Itoa(apiServerPort),
		"--tls-cert-file="+c.path(servingCertFile),
		"--tls-private-key-file="+c.path(servingKeyFile),
		"--token-auth-file="+c.path(tokenFile),
		"--client-ca-file="+c.path(clientCertFile),
		"--authorization-mode=RBAC",
		// As strict clusters do, so that a missing right on finalizers shows here first.
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file="+c.path(signingKeyFile),
		"--service-account-signing-key-file="+c.path(signingKeyFile),
		"--service-cluster-ip-range="+c.Services.String(),
		// The API server then reaches webhooks by their endpoints.
		"--enable-aggregator-routing",
		"--kubelet-preferred-address-types=InternalIP",
	))
	awaitProcess(t, "the API server", c.apiServer, func() error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
}

// StopAPIServer kills the API server. etcd keeps the cluster's state.
func (c *Cluster) StopAPIServer(t testing.TB) {
	t.Helper()
	select {
	case <-c.apiServer.Exited():
		t.Fatal("The API server is not running")
	default:
		c.apiServer.Kill()
	}
}

func (c *Cluster) startControllerManager(t testing.TB) {
	t.Helper()
	manager := program.Start(t, exec.Command(asset("kube-controller-manager"),
		"--kubeconfig="+c.Kubeconfig,
		"--root-ca-file="+c.path(servingCertFile),
		"--service-account-private-key-file="+c.path(signingKeyFile),
		"--secure-port=0",
		// A leader would exit when a test stops the API server.
		"--leader-elect=false",
		// The test node sends no heartbeats, and must not be declared dead for it.
		"--controllers=*,-node-lifecycle-controller",
		"--kube-api-qps=500", "--kube-api-burst=500",
	))
	awaitProcess(t, "the controller manager", manager, func() error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
}

// StartSigner runs Kubernetes' own signer of client certificates, which cuts their lives to at most lifetime.
// A cluster has none until then, as some hosted ones never do.
func (c *Cluster) StartSigner(t testing.TB, lifetime time.Duration) *program.Process {
	t.Helper()
	return program.Start(c.owner, exec.Command(asset("kube-controller-manager"),
		"--kubeconfig="+c.Kubeconfig,
		"--controllers=certificatesigningrequest-signing-controller",
		"--cluster-signing-kube-apiserver-client-cert-file="+c.path(clientCertFile),
		"--cluster-signing-kube-apiserver-client-key-file="+c.path(signingKeyFile),
		"--cluster-signing-duration="+lifetime.String(),
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500",
	))
}

// awaitProcess waits for ready, but gives up at once if the process ends.
func awaitProcess(t testing.TB, name string, p *program.Process, ready func() error) {
	t.Helper()
	await.Until(t, fmt.Sprint(name, " to be ready"), func() error {
		select {
		case <-p.Exited():
			t.Fatalf("Lost %s while it was starting:\n%s", name, p.Log.Tail())
		default:
		}
		return ready()
	})
}
