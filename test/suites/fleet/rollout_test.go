//go:build linux && suite

package fleet

import (
	"net/http"
	"sync"
	"testing"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// testRollouts runs side by side what disturbs no program. That also shows that one Bundle's fate is not another's.
func (f *fleet) testRollouts(t *testing.T) {
	var running sync.WaitGroup
	for name, run := range map[string]func(*testing.T){
		"bad revisions come back from the first wave":    f.testBadRevisions,
		"too few requests are no proof":                  f.testTooFewRequests,
		"late errors take back a revision without proof": f.testErrorsAfterTheRollout,
		"commands steer a rollout":                       f.testRolloutCommands,
		"Bundles have values, checks and a history":      f.testBundleContent,
	} {
		running.Go(func() { t.Run(name, run) })
	}
	running.Wait()
}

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
	f.hub.controller.awaitPage(t, "/metrics", `lintel_fleet_bundle_state{bundle="guarded",reason="RolledBack"} 1`)
	f.hub.controller.awaitPage(t, "/metrics", `lintel_fleet_rollout_events_total{reason="RolledBack"}`)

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
	expectText(t, f.hub.lintel(t, "fleet", "status", r.name), "too few requests to prove revision 2 in wave canary")
	expectText(t, f.hub.MustKubectl(t, "get", "bundles"), "canary", "TooFewRequests")

	r.browse(t, f.a, "/two")
	status := r.await(t, 2, v1alpha1.BundleComplete)
	if status.Waves[0].Verdict != v1alpha1.VerdictHealthy || status.Waves[1].Verdict != v1alpha1.VerdictTooFewRequests {
		t.Errorf("The waves are %+v", status.Waves)
	}
	expectText(t, f.hub.lintel(t, "fleet", "status", r.name), "too few requests are no proof: wave rest")

	r.browse(t, f.b, "/two")
	r.awaitEvent(t, "WaveProven")
	f.hub.MustKubectl(t, "wait", "bundle/"+r.name, "--for=condition=Proven", "--timeout=2m")
}

func (f *fleet) testErrorsAfterTheRollout(t *testing.T) {
	r := f.newRollout(t, "overnight")
	r.establish(t, 1, "/one=web")
	r.establish(t, 2, "/one=web", "/two=broken")
	r.provoke(t, f.b, "/two")
	if status := r.await(t, 2, v1alpha1.BundleRolledBack); status.GoodRevision != 1 {
		t.Errorf("The good revision is %d", status.GoodRevision)
	}
	r.awaitRunning(t, 1, f.a, f.b)
	r.awaitAnswer(t, f.a, "/two", http.StatusNotFound)
}
