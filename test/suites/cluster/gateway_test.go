//go:build linux && suite

package cluster_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const gatewayObjects = `
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: lintel}
spec: {controllerName: lintel.dev/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: shop, name: edge}
spec:
  gatewayClassName: lintel
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: web}
spec:
  parentRefs: [{name: edge}]
  hostnames: [route.test]
  rules: [{backendRefs: [{name: web, port: 80}]}]
`

// awaitField waits until a JSONPath of an object in shop has the value.
func (s *site) awaitField(t *testing.T, object, path, want string) {
	t.Helper()
	await.Until(t, path+" of "+object, func() error {
		if got, err := s.Kubectl("", "get", "--namespace=shop", object, "--output=jsonpath="+path); err != nil || got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func TestGatewayAPIInstalledLater(t *testing.T) {
	s := newSite(t)
	s.Apply(t, service("shop", s.backend(t, "web"))+ingress{name: "web"}.String())
	r := s.serve(t, "--publish-status-address=192.0.2.1")

	module := strings.TrimSpace(program.Run(t, exec.Command("go", "list", "-mod=readonly", "-m", "-f={{.Dir}}", "sigs.k8s.io/gateway-api")))
	for _, plural := range []string{"gatewayclasses", "gateways", "httproutes"} {
		s.MustKubectl(t, "create", "--filename="+filepath.Join(module, "config/crd/standard/gateway.networking.k8s.io_"+plural+".yaml"))
	}
	s.MustKubectl(t, "wait", "--for=condition=Established", "--timeout=2m", "customresourcedefinitions", "--all")
	s.Apply(t, gatewayObjects)

	s.awaitField(t, "gatewayclass/lintel", `{.status.conditions[?(@.type=="Accepted")].status}`, "True")
	s.awaitField(t, "gateway/edge", `{.status.conditions[?(@.type=="Programmed")].status} {.status.addresses[*].value} {.status.listeners[0].attachedRoutes}`, "True 192.0.2.1 1")
	s.awaitField(t, "httproute/web", `{.status.parents[0].conditions[*].status}`, "True True")
	s.awaitField(t, "events", `{.items[?(@.involvedObject.kind=="HTTPRoute")].involvedObject.apiVersion}`, "gateway.networking.k8s.io/v1")
	r.awaitBackend(t, "http://route.test/", "web")
	r.awaitBackend(t, "http://web.test/", "web")

	// Another controller overwrites the list. Ours comes back beside its entry, and goes with the reference.
	s.MustKubectl(t, "patch", "--namespace=shop", "httproute/web", "--subresource=status", "--type=merge", `--patch={"status": {"parents": [
		{"parentRef": {"name": "theirs"}, "controllerName": "example.test/other",
		 "conditions": [{"type": "Accepted", "status": "True", "reason": "Accepted", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}]}}`)
	s.awaitField(t, "httproute/web", `{.status.parents[*].parentRef.name}`, "theirs edge")

	// A replica that starts with the CRDs in place is ready only with their routes.
	if err := s.serve(t, "--publish-status-address=192.0.2.1").Expect(t.Context(), "http://route.test/", 200); err != nil {
		t.Error(err)
	}

	s.MustKubectl(t, "patch", "--namespace=shop", "httproute/web", "--type=merge", `--patch={"spec": {"parentRefs": [{"name": "theirs"}]}}`)
	s.awaitField(t, "httproute/web", `{.status.parents[*].parentRef.name}`, "theirs")
	r.awaitStatus(t, "http://route.test/", 404)
}

func TestRoutePolicyOnAnIngress(t *testing.T) {
	s := newSite(t)
	s.Apply(t, service("shop", s.backend(t, "web"))+ingress{name: "web"}.String())
	r := s.serve(t)
	r.awaitStatus(t, "http://web.test/", 200)

	s.MustKubectl(t, "create", "--filename="+filepath.Join(program.Root(t), "config/300-routepolicy.yaml"))
	s.MustKubectl(t, "wait", "--for=condition=Established", "--timeout=2m", "customresourcedefinitions", "--all")
	s.Apply(t, `
apiVersion: edge.lintel.dev/v1alpha1
kind: RoutePolicy
metadata: {namespace: shop, name: office}
spec:
  targetRefs:
    - {group: networking.k8s.io, kind: Ingress, name: web}
    - {group: networking.k8s.io, kind: Ingress, name: missing}
  ipRules: {allow: [192.0.2.0/24]}
`)
	s.awaitField(t, "routepolicy/office", `{.status.ancestors[*].conditions[0].reason}`, "Accepted TargetNotFound")
	s.awaitField(t, "events", `{.items[?(@.involvedObject.kind=="RoutePolicy")].reason}`, "Unresolved")

	// Neither an accepted policy nor a new replica lets a request through meanwhile.
	for _, replica := range []*replica{r, s.serve(t)} {
		if err := replica.Expect(t.Context(), "http://web.test/", 403); err != nil {
			t.Error(err)
		}
	}
	s.MustKubectl(t, "delete", "--namespace=shop", "routepolicy/office")
	r.awaitStatus(t, "http://web.test/", 200)
}
