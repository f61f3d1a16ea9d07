//go:build linux && suite

package fleet

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/await"
)

func (f *fleet) testBadRevisions(t *testing.T) {
	r := f.newRollout(t, "guarded")
	r.establish(t, 1, "/cart=web", "/pay=web")
	r.browse(t, f.a, "/cart", "/pay")

	f.b.front.UnderLoad(t, []string{r.url("/pay")}, func() {
		for i, bad := range []struct {
			routes []string
			errors func(v1alpha1.Counts) int64
		}{
			{[]string{"/cart=web", "/pay=broken"}, func(c v1alpha1.Counts) int64 { return c.ServerErrors }},
			{[]string{"/cart=web"}, func(c v1alpha1.Counts) int64 { return c.NotFound }},
		} {
			r.publish(t, bad.routes...)
			status := r.await(t, int64(i)+2, v1alpha1.BundleRolledBack)
			t.Log(status.Ready().Message)
			if canary, rest := status.Waves[0], status.Waves[1]; canary.State != v1alpha1.WaveFailed || bad.errors(canary.After) == 0 || rest.State != v1alpha1.WavePending {
				t.Errorf("With %q the waves are %+v", bad.routes, status.Waves)
			}
			r.awaitRunning(t, 1, f.a)
			r.awaitAnswer(t, f.a, "/pay", http.StatusOK)
			r.expectUntouched(t, f.b)
		}
	})
	r.awaitEvent(t, "RolledBack")
	f.hub.controller.awaitPage(t, "/metrics", `lintel_fleet_bundle_state{bundle="guarded"`)
	f.hub.controller.awaitPage(t, "/metrics", `lintel_fleet_rollout_events`)

	r.publish(t, "/cart=web", "/pay=web", "/help=web")
	if status := r.await(t, 4, v1alpha1.BundleComplete); status.Waves[0].Verdict != v1alpha1.VerdictHealthy {
		t.Errorf("A good revision after the bad ones has the waves %+v", status.Waves)
	}
	r.awaitAnswer(t, f.b, "/help", http.StatusOK)
}

func (f *fleet) testTooFewRequests(t *testing.T) {
	r := f.newRollout(t, "quiet")
	r.establish(t, 1, "/one=web")
	r.publish(t, "/one=web", "/two=web")
	r.await(t, 2, v1alpha1.BundleTooFewRequests)
	r.expectUntouched(t, f.b)
	expectText(t, f.hub.lintel(t, "fleet", "status"), "too few requests to prove revision 2 in wave canary")
	expectText(t, f.hub.MustKubectl(t, "get", "bundles"), "canary", "TooFewRequests")

	// Killed here, the hub has only what the API holds to go on with.
	f.hub.controller.kill(t)
	r.expectUntouched(t, f.b)
	r.browse(t, f.a, "/two")
	status := r.await(t, 2, v1alpha1.BundleComplete)
	if status.Waves[0].Verdict != v1alpha1.VerdictHealthy || status.Waves[1].Verdict != v1alpha1.VerdictTooFewRequests {
		t.Errorf("The waves are %+v", status.Waves)
	}
	expectText(t, f.hub.lintel(t, "fleet", "status", r.name), "too few requests are no proof: wave rest")
	f.hub.awaitReady(t)
}

func (f *fleet) testHubKilledInMidRollout(t *testing.T) {
	r := f.newRollout(t, "interrupted")
	r.establish(t, 1, "/one=web")
	// Site a takes a bad revision without noticing, since it has no traffic. So does b, until its requests come.
	r.publish(t, "/one=web", "/two=broken")
	r.await(t, 2, v1alpha1.BundleTooFewRequests)
	r.policy = "soak: 1h, minRequests: 20"
	r.hub.Apply(t, strings.Replace(r.manifest("/one=web", "/two=broken"), "name: canary,", "name: canary, soak: 2s,", 1))
	f.hub.lintel(t, "fleet", "resume", r.name, "--without-proof")
	await.Until(t, "site b to soak", func() error {
		a, err := r.assignment(t, f.b)
		return expect(err == nil && a.Status.Revision == 2 && a.Status.Phase == v1alpha1.AssignmentSoaking, "it is at %+v (%v)", a.Status, err)
	})

	f.hub.controller.kill(t)
	f.hub.controller.stop(t)
	r.awaitAnswer(t, f.b, "/two", http.StatusInternalServerError)
	await.Until(t, "site b to go back by itself", func() (err error) {
		for range 10 {
			err = f.b.front.Expect(t.Context(), r.url("/two"), http.StatusNotFound)
		}
		return err
	})
	f.hub.lintel(t, "fleet", "pause", r.name)
	f.hub.controller.start(t)
	if status := r.await(t, 2, v1alpha1.BundleRolledBack); !strings.HasPrefix(status.Failure, "site b: ") {
		t.Errorf("The failure is %q", status.Failure)
	}
	r.awaitRunning(t, 1, f.a, f.b)
	r.awaitAnswer(t, f.a, "/two", http.StatusNotFound)
	f.hub.awaitReady(t)
}

func (f *fleet) testOfflineSite(t *testing.T) {
	r := f.newRollout(t, "patient")
	gone := f.newRollout(t, "gone")
	r.establish(t, 1, "/one=web")
	gone.establish(t, 1, "/=web")
	r.browse(t, f.a, "/one")
	f.b.cutOff()
	f.hub.awaitReason(t, "b", "Silent")

	r.publish(t, "/one=web", "/two=web")
	f.hub.MustKubectl(t, "delete", "bundle", gone.name, "--timeout=2m")
	if status := r.await(t, 2, v1alpha1.BundleComplete); status.Sites != (v1alpha1.SiteCounts{Selected: 2, Updated: 1, Offline: 1}) {
		t.Errorf("The sites are %+v", status.Sites)
	}
	gone.awaitAnswer(t, f.a, "/", http.StatusNotFound)
	gone.awaitAnswer(t, f.b, "/", http.StatusOK)

	f.b.reconnect()
	f.hub.awaitReason(t, "b", "Online")
	r.awaitRunning(t, 2, f.b)
	r.awaitAnswer(t, f.b, "/two", http.StatusOK)
	await.Until(t, "all that is left of the deleted Bundle to go", func() error {
		_, err := f.b.Client.NetworkingV1().Ingresses("shop").Get(t.Context(), gone.name, metav1.GetOptions{})
		left := f.hub.MustKubectl(t, "get", "assignments,bundlerevisions", "--all-namespaces", "--output=name")
		return expect(err != nil && !strings.Contains(left, "/"+gone.name), "the Ingress gives %v, and the hub has:\n%s", err, left)
	})
}

func expectText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from:\n%s", text, output)
		}
	}
}
