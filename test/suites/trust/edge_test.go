//go:build linux && suite

package trust

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

const (
	edgeDeployment    = "lintel-proxy"
	destinationHeader = "L5d-Dst-Override"
	forgedDestination = "vault.secrets.svc.cluster.local:80"
)

// testEdge needs a ready Mesh. The stand-in intercepts no connection, so the backend sees what a real sidecar would.
func testEdge(t *testing.T, s *site) {
	const server = "Server lintel.web.8080 web 8080\n"
	var front traffic.Proxy
	awaitDestination := func(t *testing.T, want string) {
		t.Helper()
		await.Until(t, "the destination "+want, func() error {
			answer, err := front.Get(t.Context(), "http://shop.test/", http.Header{destinationHeader: {forgedDestination}})
			if got := answer.Seen.Header.Values(destinationHeader); err == nil && !slices.Equal(got, []string{want}) {
				err = fmt.Errorf("the status is %d, and the backend saw %q", answer.Status, got)
			}
			return err
		})
	}

	inOrder(t, "outside the mesh the header is a client's own", func(t *testing.T) {
		front = s.installLintel(t)
		s.Apply(t, render(t, "policy-crds.yaml", []string{"Server", "ServerAuthorization"}))
		s.Apply(t, render(t, "routed.yaml", "shop"))
		awaitDestination(t, forgedDestination)
	})
	inOrder(t, "a meshed proxy sets the header itself", func(t *testing.T) {
		s.editMesh(t, "edge: {}")
		s.awaitMesh(t, "the edge to join", func(status *v1alpha1.MeshStatus) bool {
			return status.GetCondition(v1alpha1.MeshEdgeReady).IsTrue()
		})
		s.awaitSidecar(t, true)
		awaitDestination(t, "web.shop.svc.cluster.local:80")
	})
	inOrder(t, "an older mesh gets a ServerAuthorization", func(t *testing.T) {
		s.awaitPolicies(t, "servers,serverauthorizations", server+"ServerAuthorization lintel.web.8080 lintel.web.8080 lintel-system lintel-proxy\n")
	})
	inOrder(t, "an AuthorizationPolicy takes its place", func(t *testing.T) {
		s.Apply(t, render(t, "policy-crds.yaml", []string{"AuthorizationPolicy"}))
		s.awaitPolicies(t, "servers,serverauthorizations,authorizationpolicies",
			server+"AuthorizationPolicy lintel.web.8080 lintel.web.8080 lintel-system lintel-proxy\n")
	})
	inOrder(t, "a proxy that the injector missed waits for no window", func(t *testing.T) {
		const label = "config.linkerd.io/admission-webhooks"
		s.editMesh(t, "restarts: {"+closedWindow()+"}")
		s.MustKubectl(t, "label", "namespace", system, label+"=disabled")
		await.Until(t, "the injector to pass over the namespace", func() error {
			s.rollOut(t, system, edgeDeployment)
			return s.hasSidecar(t, false)
		})
		s.MustKubectl(t, "label", "namespace", system, label+"-")
		s.awaitSidecar(t, true)
	})
	inOrder(t, "the edge leaves with its policies", func(t *testing.T) {
		s.editMesh(t, "edge: null")
		s.awaitPolicies(t, "servers,serverauthorizations,authorizationpolicies", "")
		s.awaitSidecar(t, false)
	})
}

// installLintel runs one controller and one proxy, which stops without a grace period.
func (s *site) installLintel(t *testing.T) (front traffic.Proxy) {
	t.Helper()
	for _, command := range []string{"./cmd/controller", "./cmd/proxy", "./test/images/echo"} {
		program.Build(t, command)
	}
	// The namespace is there already, and so is config-leader-election, with shorter periods.
	manifests := cluster.Shipped(t, "[23]*", "400-config-flags", "400-config-ingress", "400-config-logging", "400-config-observability", "401-*", "5*")
	s.Apply(t, strings.NewReplacer("replicas: 2", "replicas: 1", "grace-period=10", "grace-period=0").Replace(manifests))
	s.AwaitRollout(t, system, edgeDeployment)
	address := s.MustKubectl(t, "--namespace="+system, "get", "service", edgeDeployment, "--output=jsonpath={.spec.clusterIP}")
	return traffic.Proxy{HTTP: net.JoinHostPort(address, "80")}
}

func (s *site) awaitSidecar(t *testing.T, want bool) {
	t.Helper()
	await.Until(t, fmt.Sprintf("a proxy with sidecar=%t", want), func() error { return s.hasSidecar(t, want) })
}

func (s *site) hasSidecar(t *testing.T, want bool) error {
	t.Helper()
	pods := s.ListPods(t, system, "app.kubernetes.io/component=proxy")
	if len(pods) != 1 || (len(pods[0].Spec.InitContainers) > 0) != want {
		return fmt.Errorf("there are %d pods, and not just such a one", len(pods))
	}
	return nil
}

// awaitPolicies compares a line for each object: what it selects, or whom it admits where.
func (s *site) awaitPolicies(t *testing.T, kinds, want string) {
	t.Helper()
	const format = `--output=jsonpath={range .items[*]}{.kind} {.metadata.name} {.spec.podSelector.matchLabels.app} {.spec.port} ` +
		`{.spec.server.name} {.spec.client.meshTLS.serviceAccounts[*]['namespace','name']} ` +
		`{.spec.targetRef.name} {.spec.requiredAuthenticationRefs[*]['namespace','name']}{"\n"}{end}`
	await.Until(t, "the policies", func() error {
		got, err := s.Kubectl("", "get", kinds, "--all-namespaces", format)
		if err == nil && !slices.Equal(strings.Fields(got), strings.Fields(want)) {
			err = fmt.Errorf("they should be:\n%s", want)
		}
		return program.WithOutput(got, err)
	})
}
