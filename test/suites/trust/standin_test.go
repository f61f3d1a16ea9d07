//go:build linux && suite

package trust

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/test/await"
)

// TestStandIn rotates by hand, with no controller. The other tests mean something
// only if the stand-in bears the right order of steps, and punishes a wrong one.
func TestStandIn(t *testing.T) {
	t.Parallel()
	s := newBareSite(t)
	old, next := newCredentials(t), newCredentials(t)
	s.Apply(t, linkerdManifests(t, linkerdOptions{Credentials: old}))
	s.awaitControlPlane(t)
	s.startApp(t)

	t.Log("The identity service skips an issuer whose anchor came after its start")
	s.publishByHand(t, old.Anchor+next.Anchor)
	s.issueByHand(t, next.Issuer)
	s.awaitEvent(t, "linkerd-identity", "IssuerUpdateSkipped", "unknown authority")
	s.issueByHand(t, old.Issuer)
	s.awaitEvent(t, "linkerd-identity", "IssuerUpdated", "")

	t.Log("Restarts in the right order fail no call")
	s.rollOut(t, meshNamespace, controlPlane...)
	s.awaitControlPlane(t)
	s.rollOut(t, "shop", "back")
	s.mustHaveNoFailedCall(t)
	for name, log := range s.node.AllLogs() {
		if strings.Contains(log, "Reading the endpoints") {
			t.Errorf("%s stopped without seeing its endpoint withdrawn:\n%s", name, log)
		}
	}

	t.Log("A switch of the issuer fails the calls of a pod that was left on the old bundle")
	s.issueByHand(t, next.Issuer)
	await.Until(t, "the new issuer to be loaded", func() error {
		identity := s.ListPods(t, meshNamespace, "linkerd.io/control-plane-component=identity")[0]
		if log := s.node.AllLogs()[meshNamespace+"/"+identity.Name+"/identity"]; !strings.Contains(log, "IssuerUpdated") {
			return fmt.Errorf("its log is:\n%s", log)
		}
		return nil
	})
	s.rollOut(t, "shop", "back")
	s.awaitFailedCall(t, "unknown authority")

	t.Log("A bundle with a blank line at its end keeps the identity service from starting")
	s.publishByHand(t, next.Anchor+"\n")
	s.MustKubectl(t, "--namespace="+meshNamespace, "delete", "pods", "--selector=linkerd.io/control-plane-component=identity", "--wait=false")
	await.Until(t, "the identity service to fail", func() error {
		pods := s.ListPods(t, meshNamespace, "linkerd.io/control-plane-component=identity")
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return strings.Contains(s.node.AllLogs()[meshNamespace+"/"+pod.Name+"/identity"], "not a PEM block")
		}) {
			return fmt.Errorf("none of its %d pods has", len(pods))
		}
		return nil
	})
}

func (s *site) publishByHand(t *testing.T, bundle string) {
	t.Helper()
	s.MustKubectl(t, "--namespace="+meshNamespace, "patch", "configmap", "linkerd-identity-trust-roots",
		fmt.Sprintf(`--patch={"data": {"ca-bundle.crt": %q}}`, bundle))
}

func (s *site) issueByHand(t *testing.T, issuer keyPair) {
	t.Helper()
	s.MustKubectl(t, "--namespace="+meshNamespace, "patch", "secret", "linkerd-identity-issuer",
		fmt.Sprintf(`--patch={"stringData": {"crt.pem": %q, "key.pem": %q}}`, issuer.Certificate, issuer.Key))
}
