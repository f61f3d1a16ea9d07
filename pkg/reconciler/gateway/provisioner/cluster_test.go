//go:build linux && suite

package provisioner

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/reconciler/gateway/resources"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
)

// Defaults and server-side apply are the API server's own, so no fake would do here.
func TestMain(m *testing.M) { cluster.Main(m) }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

type fixture struct {
	*cluster.Cluster
	*Provisioner
	requests, wakes atomic.Int32
}

func start(t *testing.T) *fixture {
	t.Setenv(system.NamespaceEnvKey, "default")
	f := &fixture{Cluster: cluster.Start(t)}
	f.MustKubectl(t, "create", "configmap", "lintel-stream-ca", "--from-literal=ca.crt=first")
	f.MustKubectl(t, "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")

	config := rest.CopyConfig(f.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if !r.URL.Query().Has("labelSelector") {
				f.requests.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	ctx := injection.WithConfig(context.WithValue(t.Context(), kubeclient.Key{}, f.Client), config)
	installation := resources.Installation{ControllerName: "lintel.dev/test", Image: "proxy.example/proxy", Stream: "controller.example:1"}
	p, informers, err := newProvisioner(ctx, installation, func(types.NamespacedName) { f.wakes.Add(1) })
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, informer := range informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	f.Provisioner = p
	return f
}

// settle reconciles until a pass makes no request, and kubectl prints what is wanted.
func (f *fixture) settle(t *testing.T, plan *provision.Plan, kind, path, want string) (result Result) {
	t.Helper()
	await.Until(t, fmt.Sprintf("a quiet pass, with %s %s = %q", kind, path, want), func() (err error) {
		before := f.requests.Load()
		if result, err = f.Reconcile(t.Context(), plan); err != nil {
			return err
		}
		if made := f.requests.Load() - before; made > 0 {
			return fmt.Errorf("it made %d requests", made)
		}
		if got, _ := f.Kubectl("", "get", kind, "--selector", provision.ProxiesLabel, "--output=jsonpath={.items[0]"+path+"}"); got != want {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
	return result
}

func TestProvisioning(t *testing.T) {
	f := start(t)
	plan := &provision.Plan{
		Gateway: types.NamespacedName{Namespace: "default", Name: "edge.example"}, UID: "one",
		Ports:       []provision.Port{{Number: 443, Protocol: corev1.ProtocolUDP}, {Number: 443, Protocol: corev1.ProtocolTCP}, {Number: 443, Protocol: corev1.ProtocolTCP}},
		Labels:      map[string]string{"team": "shop", provision.ProxiesLabel: "another"},
		Annotations: map[string]string{"note": "kept"},
		Addresses:   []netip.Addr{netip.MustParseAddr("192.0.2.1")},
		Parameters:  provision.DefaultParameters(),
	}
	name := provision.Name(plan.Gateway.Name)

	t.Run("pods pass the restricted profile, with the Gateway's metadata", func(t *testing.T) {
		f.settle(t, plan, "pods", ".metadata['labels.team','annotations.note']", "shop kept")
		f.settle(t, plan, "services", ".spec.ports[*].name", "tcp-443 udp-443")
		f.settle(t, plan, "serviceaccounts", `.metadata.labels.gateway\.networking\.k8s\.io/gateway-name`, "edge.example")
		f.settle(t, plan, "deployments", ".metadata.ownerReferences[0].uid", "one")
	})
	t.Run("the address is the balancer's", func(t *testing.T) {
		f.MustKubectl(t, "patch", "service", name, "--subresource=status", `--patch={"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`)
		await.Until(t, "the address", func() error {
			if result := f.settle(t, plan, "services", ".spec.loadBalancerIP", "192.0.2.1"); len(result.Addresses) != 1 || result.Unusable != "" {
				return fmt.Errorf("got %+v", result)
			}
			return nil
		})
	})
	t.Run("a change of listeners restarts no pod, and none keeps the Service", func(t *testing.T) {
		plan.Ports = []provision.Port{{Number: 80, Protocol: corev1.ProtocolTCP}}
		f.settle(t, plan, "services", ".spec.ports[*].name", "tcp-80")
		idle := *plan
		idle.Ports = nil
		f.settle(t, &idle, "services", ".spec.ports[*].name", "tcp-80")
		f.settle(t, plan, "deployments", ".metadata.generation", "1")
	})
	t.Run("drift is undone, and what others add stays", func(t *testing.T) {
		f.MustKubectl(t, "annotate", "service", name, "cloud=theirs")
		f.MustKubectl(t, "set", "image", "deployment", name, "proxy=edited")
		f.settle(t, plan, "deployments", ".spec.template.spec.containers[0].image", "proxy.example/proxy")
		plan.Annotations = nil
		f.settle(t, plan, "services", ".metadata.annotations['cloud','note']", "theirs")
	})
	t.Run("an autoscaler can have the replicas", func(t *testing.T) {
		plan.Parameters.Replicas = nil
		f.settle(t, plan, "deployments", ".spec.replicas", "1")
		f.MustKubectl(t, "scale", "deployment", name, "--replicas=3")
		plan.Labels["team"] = "bank"
		f.settle(t, plan, "deployments", "['metadata.labels.team','spec.replicas']", "bank 3")
	})
	t.Run("the Service can change its type", func(t *testing.T) {
		plan.Parameters.ServiceType, plan.Addresses = corev1.ServiceTypeClusterIP, nil
		if result := f.settle(t, plan, "services", ".spec.type", "ClusterIP"); len(result.Addresses) != 1 {
			t.Errorf("Got %+v, want the cluster IP", result)
		}
	})
	t.Run("the bundle follows a rotation", func(t *testing.T) {
		f.wakes.Store(0)
		f.MustKubectl(t, "patch", "configmap", "lintel-stream-ca", `--patch={"data": {"ca.crt": "second"}}`)
		f.settle(t, plan, "configmaps", `.data.ca\.crt`, "second")
		if f.wakes.Load() == 0 {
			t.Error("The Gateway was not enqueued")
		}
	})
	t.Run("nobody else's object is taken over or removed", func(t *testing.T) {
		other := *plan
		other.Gateway.Name, other.UID = "squatted", "two"
		f.MustKubectl(t, "create", "serviceaccount", provision.Name("squatted"))
		if _, err := f.Reconcile(t.Context(), &other); err == nil || !strings.Contains(err.Error(), "does not belong to this Gateway") {
			t.Errorf("Reconcile() = %v", err)
		}
		if err := f.Remove(t.Context(), other.Gateway); err != nil {
			t.Error(err)
		}
		f.MustKubectl(t, "get", "serviceaccount", provision.Name("squatted"))
	})
	t.Run("removal", func(t *testing.T) {
		if err := f.Remove(t.Context(), plan.Gateway); err != nil {
			t.Fatal(err)
		}
		if left := f.MustKubectl(t, "get", "deployments,services,serviceaccounts,configmaps", "--selector", provision.ProxiesLabel, "--output=name"); left != "" {
			t.Errorf("Left: %s", left)
		}
	})
}
