package rollout

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

const (
	canaryFirst = `waves: [{name: canary, selector: {matchLabels: {canary: "yes"}}}]`

	complete, rolledBack = v1alpha1.BundleComplete, v1alpha1.BundleRolledBack
	rollingOut, tooFew   = v1alpha1.BundleRollingOut, v1alpha1.BundleTooFewRequests
	noSite               = v1alpha1.BundleNoSiteServes
)

var good, bad = revision{}, revision{errors: 1}

// established has the canaries a and b, and c, all on revision 1.
func established(t *testing.T) (w *world, a, b, c *Site) {
	w = newWorld(t, canaryFirst)
	a, b, c = w.join("a", "canary"), w.join("b", "canary"), w.join("c")
	w.publish(good)
	w.settle()
	w.expect(complete, 1, 1, 1)
	w.events = nil
	return w, a, b, c
}

func TestWavesGoInOrder(t *testing.T) {
	w, _, _, _ := established(t)
	w.publish(good)
	w.run(1)
	w.expect(rollingOut, 2, 2, 1)
	w.settle()
	w.expect(complete, 2, 2, 2)
	w.expectProven(metav1.ConditionTrue, "Healthy")
	if want := []string{"RolloutStarted", "WavePassed", "WavePassed", "RolloutComplete"}; !slices.Equal(w.events, want) {
		t.Errorf("events %v, want %v", w.events, want)
	}
}

func TestOneFailureTakesBackEverySiteTouched(t *testing.T) {
	w, _, b, _ := established(t)
	w.agents["b"].requests = 0
	w.publish(bad)
	w.settle()
	w.expect(rolledBack, 1, 1, 1)
	w.expectNeverRan(2, "c")
	if b.Assignment.Spec.Check != nil {
		t.Error("the way back is judged, and so could be undone")
	}
}

func TestQuietSitesAddUp(t *testing.T) {
	for name, tc := range map[string]struct {
		revision revision
		reason   string
		running  int64
	}{"to proof": {good, complete, 2}, "to a failure": {bad, rolledBack, 1}} {
		t.Run(name, func(t *testing.T) {
			w, _, _, _ := established(t)
			w.agents["a"].requests, w.agents["b"].requests = 30, 30
			w.publish(tc.revision)
			w.run(4)
			w.expect(tc.reason, tc.running, tc.running, tc.running)
			if len(w.agents["a"].failed) > 0 {
				t.Error("a site saw the failure by itself")
			}
		})
	}
}

func TestAChangeInTheMixOfSitesIsNoRise(t *testing.T) {
	before, after := pool([]*v1alpha1.Traffic{
		{Before: v1alpha1.Counts{Requests: 1000, NotFound: 500}, After: v1alpha1.Counts{Requests: 9000, NotFound: 4500}},
		{Before: v1alpha1.Counts{Requests: 9000}, After: v1alpha1.Counts{Requests: 1000}},
	})
	if want := (v1alpha1.Counts{Requests: 10000, NotFound: 4500}); before != want || after != want {
		t.Errorf("before %s, after %s", before, after)
	}
}

func TestTooFewRequests(t *testing.T) {
	quiet := func(t *testing.T) *world {
		w, _, _, _ := established(t)
		for _, a := range w.agents {
			a.requests = 0
		}
		w.publish(good)
		w.settle()
		w.expect(tooFew, 2, 2, 1)
		w.expectProven(metav1.ConditionFalse, tooFew)
		return w
	}
	t.Run("until requests come", func(t *testing.T) {
		w := quiet(t)
		w.agents["a"].requests, w.agents["c"].requests = 100, 100
		w.settle()
		w.expect(complete, 2, 2, 2)
		w.expectProven(metav1.ConditionTrue, "Healthy")
	})
	for name, goOn := range map[string]func(*world){
		"until an operator goes on": func(w *world) { w.ask(v1alpha1.StepAdvance, "canary", 0) },
		"unless the policy goes on": func(w *world) { w.bundle.Spec.Rollout.WithoutProof = v1alpha1.ProceedWithoutProof },
	} {
		t.Run(name, func(t *testing.T) {
			w := quiet(t)
			goOn(w)
			w.settle()
			w.expect(complete, 2, 2, 2)
			w.expectProven(metav1.ConditionFalse, tooFew)
		})
	}
}

func TestAnOfflineSiteHoldsNothingUpAndCatchesUp(t *testing.T) {
	w, _, b, c := established(t)
	b.Online, c.Online = false, false
	w.publish(good)
	w.run(2)
	w.expect(complete, 2, 1, 1)
	if want := (v1alpha1.SiteCounts{Selected: 3, Updated: 1, Offline: 2}); w.bundle.Status.Sites != want {
		t.Errorf("got %+v", w.bundle.Status.Sites)
	}
	b.Online, c.Online = true, true
	w.settle()
	w.expect(complete, 2, 2, 2)
}

func TestNoWaveOpensBeforeSomeSiteHasTriedTheRevision(t *testing.T) {
	w, a, b, _ := established(t)
	a.Online, b.Online = false, false
	w.publish(bad)
	w.settle()
	w.expect(noSite, 1, 1, 1)
	a.Online = true
	w.settle()
	b.Online = true
	w.settle()
	w.expect(rolledBack, 1, 1, 1)
	w.expectNeverRan(2, "b", "c")
}

func fleetOf(t *testing.T, size int, policy string) *world {
	w := newWorld(t, policy)
	for i := range size {
		w.join(fmt.Sprintf("s%03d", i))
	}
	return w
}

func (w *world) holders(revision int64) []*Site {
	return slices.DeleteFunc(slices.Clone(w.sites), func(s *Site) bool { return s.assigned() != revision })
}

func TestSharesAddUpAndCountOnlySitesThatAnswer(t *testing.T) {
	w := fleetOf(t, 101, `waves: [{percent: 1}, {percent: 50}]`)
	for _, site := range w.sites[:80] {
		site.Online = false
	}
	w.publish(good)
	for _, want := range []int{1, 11, 21} {
		w.pass(whole)
		if got := len(w.holders(1)); got != want {
			t.Fatalf("%d sites have the revision, want %d", got, want)
		}
		w.run(2)
	}
}

func TestAChangeThatCutsSitesOffDrawsInNoMore(t *testing.T) {
	w := fleetOf(t, 20, `waves: [{percent: 10}]`)
	w.publish(good)
	for range 30 {
		w.run(1)
		for _, site := range w.holders(1) {
			site.Online = false
		}
	}
	if got, reason := len(w.holders(1)), w.bundle.Status.Ready().Reason; got != 2 || reason != noSite {
		t.Errorf("%d sites have the revision, and it is %s", got, reason)
	}
}

func TestASiteThatCannotGoOnHoldsNothingUp(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil  func(*Site)
		reason string
	}{
		"its values are invalid":   {func(s *Site) { s.Labels["odd"] = "yes" }, v1alpha1.BundleSitesFailed},
		"its namespace is closed":  {func(s *Site) { s.Obstacle = "forbidden" }, v1alpha1.BundleSitesFailed},
		"its agent does not react": {func(*Site) {}, complete},
	} {
		t.Run(name, func(t *testing.T) {
			w, a, b, c := established(t)
			tc.spoil(b)
			w.publish(revision{faulty: "odd"})
			for range 20 {
				w.pass(whole)
				w.step(a)
				w.step(c)
				w.now = w.now.Add(w.bundle.Spec.Rollout.Soak.Duration)
			}
			w.expect(tc.reason, 2, 1, 2)
		})
	}
}

func TestSitesThatJoinOrAreRelabelledMidway(t *testing.T) {
	w, a, _, c := established(t)
	w.publish(revision{without: "retired"})
	w.pass(whole)
	w.join("d")
	w.join("e", "canary")
	c.Labels["canary"] = "yes"
	delete(a.Labels, "canary")
	w.run(1)
	w.expect(rollingOut, 2, 2, 2, 1, 2)
	a.Labels["retired"] = "yes"
	w.run(1)
	w.expect(rollingOut, 1, 2, 2, 1, 2)
	w.settle()
	w.expect(complete, 0, 2, 2, 2, 2)
	if a.Assignment != nil {
		t.Error("the Assignment outlasts its removal")
	}
}

func TestATrickleOfNewSitesDoesNotHoldAWave(t *testing.T) {
	w, _, _, _ := established(t)
	w.publish(good)
	w.run(1)
	for i := range 40 {
		w.join(fmt.Sprint("new", i), "canary")
		w.run(1)
	}
	if w.bundle.Status.GoodRevision != 2 {
		t.Error(w.bundle.Status.Ready().Message)
	}
}

func TestANewRevisionMidway(t *testing.T) {
	w, _, _, _ := established(t)
	w.publish(good)
	w.run(3)
	w.expect(rollingOut, 2, 2, 2)
	w.publish(bad)
	w.run(1)
	w.expect(rollingOut, 3, 3, 2)
	w.settle()
	w.expect(rolledBack, 1, 1, 1)
}

func TestAFirstRevisionIsRevertedAndNotRemoved(t *testing.T) {
	w := newWorld(t, canaryFirst)
	w.join("a", "canary")
	w.join("b", "canary")
	w.join("c")
	// The sites run what a hub that is now empty gave them.
	for _, a := range w.agents {
		a.running = v1alpha1.AssignmentSpec{ID: "earlier", Revision: 7}
	}
	w.agents["b"].requests = 0
	w.publish(bad)
	w.settle()
	w.expect(rolledBack, 7, 7, 7)
}

func TestARestoredBundleFindsItsPlaceWithoutStatus(t *testing.T) {
	w, _, _, _ := established(t)
	for _, tc := range []struct {
		revision revision
		reason   string
	}{{good, complete}, {bad, rolledBack}} {
		w.publish(tc.revision)
		w.settle()
		w.bundle.Status = v1alpha1.BundleStatus{}
		if plan := w.pass(whole); len(plan.Orders) > 0 {
			t.Errorf("orders: %+v", plan.Orders)
		}
		w.expect(tc.reason, 2, 2, 2)
	}
}

func TestASelectorThatSlipsTakesNothingAway(t *testing.T) {
	w, a, b, c := established(t)
	for _, site := range []*Site{a, b, c} {
		site.Labels["all"] = "yes"
	}
	w.bundle.Spec.Rollout.WithoutProof = v1alpha1.ProceedWithoutProof
	w.publish(revision{without: "all"})
	w.settle()
	w.expect(noSite, 1, 1, 1)
}

func TestABundleMayComeBeforeItsSites(t *testing.T) {
	w := newWorld(t, canaryFirst)
	w.publish(good)
	w.run(1)
	w.expectProven(metav1.ConditionFalse, noSite)
	w.join("a")
	w.run(1)
	w.expect(complete, 1)
}

func TestALateFailureStaysAtItsSite(t *testing.T) {
	w, _, _, _ := established(t)
	d := w.join("d")
	w.agents["d"].failed = []string{w.offer(1, d).ID}
	w.settle()
	w.expect(v1alpha1.BundleSitesFailed, 1, 1, 1, 0)
	if problems := w.bundle.Status.Problems; len(problems) != 1 || problems[0].Site != "d" {
		t.Errorf("problems: %v", problems)
	}
}

func TestASiteThatIsStuckIsNamed(t *testing.T) {
	for reason, want := range map[string]string{
		"Stale": v1alpha1.BundleSitesFailed, "LocalCopyUnreadable": v1alpha1.BundleSitesFailed, "Retrying": v1alpha1.BundleSitesFailed,
		"": complete, "Waiting": complete, "Aborted": complete,
	} {
		w, _, b, _ := established(t)
		b.Assignment.Status = v1alpha1.AssignmentStatus{ID: b.Assignment.Spec.ID, Phase: v1alpha1.AssignmentApplying, Reason: reason}
		w.run(0)
		w.expect(want, 1, 1, 1)
		if problems := w.bundle.Status.Problems; want != complete && !slices.Equal(problems, []v1alpha1.SiteProblem{{Site: "b", Message: reason}}) {
			t.Errorf("%s: problems: %v", reason, problems)
		}
		b.Online = false
		w.run(0)
		w.expect(complete, 1, 1, 1)
	}
}

func TestPause(t *testing.T) {
	for reason, set := range map[string]func(*world, bool){
		v1alpha1.BundlePaused:  func(w *world, on bool) { w.bundle.Spec.Paused = on },
		v1alpha1.BundleInvalid: func(w *world, on bool) { w.invalid = map[bool]string{true: "a mistake"}[on] },
	} {
		w, _, _, _ := established(t)
		w.publish(good)
		w.run(1)
		set(w, true)
		w.settle()
		w.expect(reason, 2, 2, 1)
		set(w, false)
		w.settle()
		w.publish(bad)
		w.run(1)
		set(w, true)
		w.settle()
		set(w, false)
		w.run(0)
		w.expect(rolledBack, 2, 2, 2)
	}
}

func TestAnOperatorRollsBack(t *testing.T) {
	w, _, _, _ := established(t)
	for range 2 {
		w.publish(good)
		w.settle()
	}
	w.ask(v1alpha1.StepRollBack, "", 1)
	w.run(1)
	w.expect(rolledBack, 1, 1, 1)
	w.bundle.Status = v1alpha1.BundleStatus{}
	w.settle()
	w.expect(rolledBack, 1, 1, 1)
	w.ask(v1alpha1.StepRollBack, "", 2)
	w.run(1)
	w.expect(rolledBack, 2, 2, 2)
}

func TestRequestsThatDoNotFitAreRefused(t *testing.T) {
	for _, request := range []v1alpha1.Request{
		{Step: v1alpha1.StepRollBack, Revision: 1},
		{Step: v1alpha1.StepRollBack, Revision: 2, To: 2},
		{Step: v1alpha1.StepRollBack, Revision: 2, To: 9},
		{Step: v1alpha1.StepAdvance, Revision: 2, Wave: "rest"},
		{Step: v1alpha1.StepAdvance, Revision: 2, Wave: "canary"},
	} {
		w, _, _, _ := established(t)
		w.publish(good)
		w.run(1)
		w.bundle.Spec.Request = &request
		w.run(0)
		w.expect(rollingOut, 2, 2, 1)
		if !slices.Contains(w.events, "RequestRefused") {
			t.Errorf("%+v: events %v", request, w.events)
		}
	}
}

func TestAChangeOfPolicyReachesTheOpenWave(t *testing.T) {
	w, a, _, _ := established(t)
	w.publish(bad)
	w.run(1)
	before := a.Assignment.Spec
	w.setPolicy(canaryFirst + "\nmaxErrorIncrease: 100")
	w.settle()
	w.expect(complete, 2, 2, 2)
	if after := a.Assignment.Spec; after.ID != before.ID || !after.Issued.Equal(&before.Issued) {
		t.Errorf("%+v became %+v", before, after)
	}
}

func TestHistoryKeepsWhatIsInUse(t *testing.T) {
	history := History{1: "Complete", 2: "", 3: "RolledBack", 4: "Complete", 5: "RolledBack", 6: "Complete", 7: "RolledBack", 8: ""}
	behind := &Site{Assignment: &v1alpha1.Assignment{Spec: v1alpha1.AssignmentSpec{Action: v1alpha1.ActionApply, Revision: 2}}}
	got := history.Surplus(&v1alpha1.BundleStatus{Revision: 8, GoodRevision: 6}, []*Site{behind}, 1)
	if want := []int64{1, 3, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkDecide(b *testing.B) {
	w := newWorld(b, `waves: [{percent: 1}, {percent: 25}]`)
	for i := range 1000 {
		w.join(fmt.Sprint("s", i))
	}
	w.publish(good)
	w.run(3)
	for b.Loop() {
		w.decide()
	}
}
