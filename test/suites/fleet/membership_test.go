//go:build linux && suite

package fleet

import (
	"crypto"
	"crypto/x509"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/await"
)

var timed = flag.Bool("timed", false, "Fail if a join takes over 15 seconds. It needs an idle machine.")

// routeBundle returns a Bundle with a route for NAME.test, which goes out at once.
func routeBundle(name, siteSelector string) string {
	return fmt.Sprintf(`
apiVersion: fleet.lintel.dev/v1alpha1
kind: Bundle
metadata: {name: %[1]s}
spec:
  siteSelector: %[2]s
  rollout: {soak: 0s, withoutProof: Proceed}
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {namespace: shop, name: %[1]s}
      spec:
        ingressClassName: nginx
        rules:
          - host: %[1]s.test
            http:
              paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]
`, name, siteSelector)
}

// greet gives site b a route for NAME.test until the test ends, and returns a check that it is served.
func (f *fleet) greet(t *testing.T, name string) func() error {
	t.Helper()
	f.hub.Apply(t, routeBundle(name, "{matchLabels: {name: b}}"))
	t.Cleanup(func() { f.hub.MustKubectl(t, "delete", "bundle", name, "--timeout=2m") })
	return func() error { return f.b.front.Expect(t.Context(), "http://"+name+".test/", http.StatusOK) }
}

func (s *site) stored(t *testing.T) *corev1.Secret {
	t.Helper()
	secret, err := s.Client.CoreV1().Secrets(siteNamespace).Get(t.Context(), credentialSecret, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func (s *site) storedTime(t *testing.T, key string) (at time.Time) {
	t.Helper()
	if err := at.UnmarshalText(s.stored(t).Data[key]); err != nil {
		t.Fatal(err)
	}
	return at
}

// awaitNewKey waits until the agent stores another credential after the event.
func (s *site) awaitNewKey(t *testing.T, event func()) {
	t.Helper()
	before := s.stored(t).Data["key"]
	event()
	await.Until(t, "a new credential", func() error { return expect(!slices.Equal(s.stored(t).Data["key"], before), "it has the same key") })
}

func (s *site) renew(t *testing.T) {
	t.Helper()
	s.awaitNewKey(t, func() {
		s.MustKubectl(t, "annotate", "--namespace="+siteNamespace, "secret/"+credentialSecret, "fleet.lintel.dev/renew=now")
	})
}

func (h *hub) awaitEvent(t *testing.T, site, reason string) {
	t.Helper()
	await.Until(t, "the event "+reason, func() error {
		selector := fmt.Sprintf("involvedObject.uid=%s,reason=%s", h.site(t, site).UID, reason)
		list, err := h.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: selector})
		return expect(err == nil && len(list.Items) > 0, "there is none (%v)", err)
	})
}

func (f *fleet) testJoining(t *testing.T) {
	if _, err := f.hub.tryLintel("fleet", "token", "b"); err == nil || !strings.Contains(err.Error(), "--replace") {
		t.Fatalf("A token for a site that has joined gave %v", err)
	}
	f.b.agent.stop(t)
	f.b.MustKubectl(t, "patch", "--namespace="+siteNamespace, "secret/"+credentialSecret, "--type=merge", `--patch={"data": null}`)
	invitation := f.b.token(t, "--replace")
	holder := visitorOf(t, invitation)
	await.Until(t, "the token to work", func() error { return holder.readSite(t, "b") })
	served := f.greet(t, "joining")
	f.b.Apply(t, invitation)

	start := time.Now()
	f.b.agent.start(t)
	await.Until(t, "the Bundle's route", served)
	took := time.Since(start)
	t.Logf("The route was served %v after the agent's start", took.Round(100*time.Millisecond))
	if *timed && took > 15*time.Second {
		t.Error("That is over 15 seconds")
	}

	f.b.awaitJoined(t)
	holder.awaitUnauthorized(t, "b")
	site := f.hub.site(t, "b")
	if user, want := f.b.visitor(t).user(t), "lintel:site:b:"+string(site.UID); user != want {
		t.Errorf("The site is %s, want %s", user, want)
	}
	await.Until(t, "the site's details", func() error {
		report := f.hub.site(t, "b").Status.Report
		return expect(report != nil && strings.HasPrefix(report.KubernetesVersion, "v1."), "they are %+v", report)
	})
	f.hub.awaitEvent(t, "b", "Joined")
	f.b.agent.awaitPage(t, "/metrics", "lintel_agent_hub_connected 1")
	f.hub.controller.awaitPage(t, "/metrics", `lintel_fleet_sites{state="online"} 2`)
}

func (f *fleet) testRestoredHub(t *testing.T) {
	f.b.agent.stop(t)
	f.hub.MustKubectl(t, "patch", "site/b", "--subresource=status", "--type=merge", `--patch={"status": {"publicKey": "AAAA"}}`)
	f.b.awaitNewKey(t, func() { f.b.agent.start(t) })
	if !slices.Equal(f.hub.site(t, "b").Status.PublicKey, publicKey(t, f.b.stored(t).Data["key"])) {
		t.Error("The hub does not have the site's key")
	}
}

func publicKey(t *testing.T, privatePEM []byte) []byte {
	t.Helper()
	key, err := keyutil.ParsePrivateKeyPEM(privatePEM)
	if err != nil {
		t.Fatal(err)
	}
	public, err := x509.MarshalPKIXPublicKey(key.(crypto.Signer).Public())
	if err != nil {
		t.Fatal(err)
	}
	return public
}

func (f *fleet) testReadiness(t *testing.T) {
	f.b.agent.awaitReady(t)
	restarts := f.b.agent.restarts(t)
	restore := f.b.remove(t, "--namespace="+siteNamespace, "rolebinding/lintel-agent")
	f.hub.awaitReason(t, "b", "ClusterUnreachable")
	if _, err := f.b.agent.look(t, "/readyz?verbose"); err == nil || !strings.Contains(err.Error(), "reading Secret") {
		t.Errorf("Without its own cluster, the agent's readiness is %v", err)
	}
	restore()
	f.hub.awaitReason(t, "b", "Online")
	f.b.agent.awaitReady(t)
	if f.b.agent.restarts(t) != restarts {
		t.Error("The agent has restarted")
	}
}

// remove deletes an object, and returns what puts it back.
func (s *site) remove(t *testing.T, object ...string) (restore func()) {
	t.Helper()
	saved := s.MustKubectl(t, append([]string{"get", "--output=yaml"}, object...)...)
	s.MustKubectl(t, append([]string{"delete"}, object...)...)
	return func() {
		if output, err := s.Kubectl(saved, "create", "--filename=-"); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
}

// testStaying has one short-lived certificate rotate, and lets the next expire.
func (f *fleet) testStaying(t *testing.T) {
	const life = 20 * time.Second
	restarts := f.b.agent.restarts(t)
	f.hub.signFor(t, life)
	// The first may wait for the signer to start, which would lengthen its life.
	f.b.renew(t)
	asked := time.Now()
	f.b.renew(t)

	first, renewAt, expires := f.b.visitor(t), f.b.storedTime(t, "renew-at"), f.b.storedTime(t, "expires")
	if renewAt.Before(asked.Add(life*7/10-time.Second)) || renewAt.After(expires.Add(-life/10+time.Second)) {
		t.Errorf("A certificate asked for at %v and good until %v is to be renewed at %v", asked, expires, renewAt)
	}
	f.b.awaitNewKey(t, func() {})
	if time.Now().Before(renewAt) {
		t.Errorf("The agent rotated before %v", renewAt)
	}
	f.b.agent.awaitPage(t, "/metrics", `occasion="rotated"`)
	first.awaitUnauthorized(t, "b")
	await.Until(t, "a Bundle to arrive after the rotation", f.greet(t, "rotated"))

	// The line goes down at the worst moment: the hub has recorded a key whose certificate never came.
	f.hub.signFor(t, 0)
	f.b.MustKubectl(t, "annotate", "--namespace="+siteNamespace, "secret/"+credentialSecret, "fleet.lintel.dev/renew=now")
	await.Until(t, "the hub to record the next key", func() error {
		next := f.b.stored(t).Data["next-key"]
		return expect(next != nil && slices.Equal(publicKey(t, next), f.hub.site(t, "b").Status.PublicKey), "it has another")
	})
	f.b.cutOff()
	site := f.hub.awaitReason(t, "b", "Silent")
	if !meta.IsStatusConditionPresentAndEqual(site.Status.Conditions, v1alpha1.SiteReady, metav1.ConditionUnknown) || !site.IsMember() {
		t.Errorf("A silent site has the conditions %+v", site.Status.Conditions)
	}
	f.b.agent.awaitPage(t, "/readyz?verbose", "sending a heartbeat")
	if _, err := f.b.agent.look(t, "/readyz"); err == nil {
		t.Error("Without the hub, the agent is ready")
	}
	if _, err := f.b.agent.look(t, "/healthz"); err != nil {
		t.Errorf("Without the hub, the agent asks to be restarted: %v", err)
	}
	f.hub.signFor(t, usualSigning)
	served := f.greet(t, "recovered")
	time.Sleep(time.Until(f.b.storedTime(t, "expires").Add(time.Second)))
	f.b.awaitNewKey(t, f.b.reconnect)
	await.Until(t, "a Bundle to arrive after the recovery", served)
	f.b.agent.awaitPage(t, "/metrics", `occasion="recovered"`)
	f.hub.awaitEvent(t, "b", "Recovering")
	if now := f.hub.awaitReason(t, "b", "Online"); now.UID != site.UID || f.b.agent.restarts(t) != restarts {
		t.Error("The site is another one, or its agent has restarted")
	}
}

func (h *hub) awaitNoBootstrapAccount(t *testing.T, site string) {
	t.Helper()
	await.Until(t, "the bootstrap account to go", func() error {
		_, err := h.Client.CoreV1().ServiceAccounts(h.site(t, site).HubNamespace()).Get(t.Context(), "lintel-bootstrap", metav1.GetOptions{})
		return expect(apierrors.IsNotFound(err), "reading it gives %v", err)
	})
}

func (f *fleet) testTokens(t *testing.T) {
	f.hub.signFor(t, 0)
	f.b.awaitNewKey(t, func() { f.b.Apply(t, f.b.token(t, "--replace", "--credential=token")) })
	f.b.awaitJoined(t)
	f.hub.awaitNoBootstrapAccount(t, "b")
	namespace := f.hub.site(t, "b").HubNamespace()
	if user, want := f.b.visitor(t).user(t), "system:serviceaccount:"+namespace+":lintel-site"; user != want {
		t.Errorf("The site is %s, want %s", user, want)
	}
	if output := f.hub.MustKubectl(t, "get", "csr,sites,events", "--all-namespaces", "--output=json"); strings.Contains(output, f.b.visitor(t).config.BearerToken) {
		t.Error("The token can be read on the hub")
	}
	f.b.renew(t)
	f.checkConfined(t, f.b, f.a)

	// No token expires in under ten minutes, but the API server gives the same answer to one whose account is gone.
	f.b.awaitNewKey(t, func() { f.hub.MustKubectl(t, "delete", "--namespace="+namespace, "serviceaccount/lintel-site") })
	f.hub.awaitEvent(t, "b", "Recovering")
	f.hub.awaitNoBootstrapAccount(t, "b")
	await.Until(t, "a Bundle to arrive", f.greet(t, "tokens"))

	f.hub.signFor(t, usualSigning)
	f.hub.MustKubectl(t, "patch", "site/b", "--type=merge", `--patch={"spec": {"credential": "Certificate"}}`)
	f.b.renew(t)
	if user := f.b.visitor(t).user(t); !strings.HasPrefix(user, "lintel:site:b:") {
		t.Errorf("After its change to certificates, the site is %s", user)
	}
}

func (f *fleet) testGoneSite(t *testing.T) {
	t.Run("deleting it", func(t *testing.T) {
		await.Until(t, "the Bundle's route", f.greet(t, "left-behind"))
		// Until the site has reported, it would blame the Bundle for the loss of its line.
		f.hub.MustKubectl(t, "wait", "bundle/left-behind", "--for=jsonpath={.status.sites.updated}=1", "--timeout=2m")
		f.b.cutOff()
		f.hub.MustKubectl(t, "delete", "site/b", "--timeout=1m")
		await.Until(t, "all that the site had on the hub to go", func() error {
			left := f.hub.MustKubectl(t, "get", "namespaces,clusterroles,clusterrolebindings,rolebindings", "--all-namespaces",
				"--selector="+v1alpha1.SiteLabel+"=b", "--output=name")
			return expect(left == "", "there is still %s", left)
		})
	})
	f.b.reconnect()
	f.b.agent.awaitPage(t, "/readyz?verbose", "shut this site out")
	if err := f.b.front.Expect(t.Context(), "http://left-behind.test/", http.StatusOK); err != nil {
		t.Errorf("A deleted site has stopped serving: %v", err)
	}

	// It comes back with a mistake in its rights, and joins only once that is mended.
	restore := f.b.remove(t, "clusterrolebinding/lintel-agent-bundles")
	f.b.Apply(t, f.b.token(t, "--label=name=b"))
	await.Until(t, "the agent's complaint", func() error {
		return expect(strings.Contains(f.b.agent.log(), "the agent may not get ingresses.networking.k8s.io"), "there is none")
	})
	if key := f.hub.site(t, "b").Status.PublicKey; key != nil {
		t.Error("The agent has spent its token all the same")
	}
	restore()
	f.b.awaitJoined(t)
	// A Bundle of the same name takes over what the earlier site was left with, and removes it.
	f.greet(t, "left-behind")
	f.hub.MustKubectl(t, "wait", "bundle/left-behind", "--for=jsonpath={.status.sites.updated}=1", "--timeout=2m")
}
