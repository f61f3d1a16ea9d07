package rollout

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// overnight has three sites in one wave, and completes revision 2 while none has traffic.
func overnight(t *testing.T, r revision) *world {
	w := fleetOf(t, 3, "{}")
	w.publish(good)
	w.settle()
	w.setRequests(0, 0, 0)
	w.publish(r)
	w.settle()
	w.expect(complete, 2, 2, 2)
	w.expectProven(metav1.ConditionFalse, tooFew)
	return w
}

func (w *world) setRequests(requests ...int64) {
	for i, site := range w.sites {
		w.agents[site.Name].requests = requests[i]
	}
}

func TestProofMayComeAfterTheRollout(t *testing.T) {
	w := overnight(t, good)
	w.setRequests(20, 20, 20)
	w.run(1)
	w.expect(complete, 2, 2, 2)
	w.expectProven(metav1.ConditionTrue, "Healthy")
	if !slices.Contains(w.events, "WaveProven") {
		t.Errorf("events %v", w.events)
	}
}

func TestLateErrorsTakeBackARevisionWithoutProof(t *testing.T) {
	for name, requests := range map[string][]int64{"at one site": {100, 0, 0}, "in the sum": {20, 20, 20}} {
		t.Run(name, func(t *testing.T) {
			w := overnight(t, bad)
			w.setRequests(requests...)
			w.run(2)
			w.expect(rolledBack, 1, 1, 1)
			if good, outcome := w.bundle.Status.GoodRevision, w.history[2]; good != 1 || outcome != v1alpha1.RolloutRolledBack {
				t.Errorf("the good revision is %d, and the outcome of the bad one %s", good, outcome)
			}
		})
	}
}

func TestLateErrorsTakeNoFirstRevisionFromTheOtherSites(t *testing.T) {
	w := fleetOf(t, 3, "{}")
	w.setRequests(0, 0, 0)
	w.publish(bad)
	w.settle()
	w.setRequests(100, 0, 0)
	w.run(2)
	w.expect(v1alpha1.BundleSitesFailed, 0, 1, 1)
	w.expectProven(metav1.ConditionFalse, "ErrorsRose")
	if !slices.Contains(w.events, "ErrorsRose") {
		t.Errorf("events %v", w.events)
	}
}

func TestProbationEnds(t *testing.T) {
	w := overnight(t, bad)
	w.now = w.now.Add(probation)
	w.setRequests(100, 0, 0)
	w.run(2)
	w.expect(v1alpha1.BundleSitesFailed, 1, 2, 2)
}

func TestALateRefusalIsNoEvidence(t *testing.T) {
	w := overnight(t, good)
	late := w.join("s999")
	w.agents[late.Name].failed = []string{w.offer(2, late).ID}
	w.settle()
	w.expect(v1alpha1.BundleSitesFailed, 2, 2, 2, 0)
}

func TestAWaveKeepsTheTermsThatItPassedUnder(t *testing.T) {
	w := fleetOf(t, 3, "maxErrorIncrease: 100")
	w.setRequests(0, 0, 0)
	w.publish(bad)
	w.settle()
	w.setPolicy("{}")
	w.setRequests(20, 20, 20)
	w.settle()
	w.expect(complete, 1, 1, 1)
}
