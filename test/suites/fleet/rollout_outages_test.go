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

// midway has a good and a bad revision soaking at site a, with no end in sight. Nobody has asked for the bad route yet.
func (f *fleet) midway(t *testing.T, name string) (good, bad *rollout) {
	good, bad = f.newRollout(t, name+"-good"), f.newRollout(t, name+"-bad")
	for r, service := range map[*rollout]string{good: "web", bad: "broken"} {
		r.establish(t, 1, "/one=web")
		r.policy = "soak: 1h, minRequests: 20"
		r.publish(t, "/one=web", "/two="+service)
	}
	good.awaitPhase(t, f.a, 2, v1alpha1.AssignmentSoaking)
	bad.awaitPhase(t, f.a, 2, v1alpha1.AssignmentSoaking)
	return good, bad
}

// conclude checks that what midway began ends as if nothing had come between.
func (f *fleet) conclude(t *testing.T, good, bad *rollout) {
	if status := bad.await(t, 2, v1alpha1.BundleRolledBack); !strings.HasPrefix(status.Failure, "site a: ") {
		t.Errorf("The failure is %q", status.Failure)
	}
	bad.awaitRunning(t, 1, f.a)
	bad.expectUntouched(t, f.b)

	good.expectUntouched(t, f.b)
	good.browse(t, f.a, "/two")
	good.policy = "soak: 1s, minRequests: 20"
	good.publish(t, "/one=web", "/two=web")
	if status := good.await(t, 2, v1alpha1.BundleComplete); status.Waves[0].Verdict != v1alpha1.VerdictHealthy {
		t.Errorf("The waves are %+v", status.Waves)
	}
	good.awaitAnswer(t, f.b, "/two", http.StatusOK)
}

func (f *fleet) testHubKilledInMidRollout(t *testing.T) {
	good, bad := f.midway(t, "hub")
	f.hub.controller.kill(t)
	f.hub.controller.stop(t)
	bad.provoke(t, f.a, "/two")
	// Neither a pause nor a rollback needs the webhook.
	f.hub.lintel(t, "fleet", "pause", bad.name)
	f.hub.controller.start(t)
	f.hub.awaitReady(t)
	f.conclude(t, good, bad)
}

func (f *fleet) testAgentKilledInMidRollout(t *testing.T) {
	good, bad := f.midway(t, "agent")
	f.a.agent.kill(t)
	bad.provoke(t, f.a, "/two")
	f.conclude(t, good, bad)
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
