package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// TestAnyCourseOfEvents has sites come, go and change their labels, revisions
// follow one another, operators step in, and the hub die between any two writes.
func TestAnyCourseOfEvents(t *testing.T) {
	endings := map[v1alpha1.RolloutPhase]int{}
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &course{Rand: rand.New(rand.NewPCG(seed, 0))}
			c.world = newWorld(t, pick(c.Rand, canaryFirst, `waves: [{percent: 20}, {percent: 60}]`,
				`waves: [{selector: {matchLabels: {canary: "yes"}}}, {percent: 50}, {percent: 100}]`))
			c.join("first", "canary")
			for range 5 {
				c.addSite()
			}
			c.publish(good)
			for range 300 {
				c.happen()
			}
			c.end()
			endings[c.bundle.Status.Phase]++
		})
	}
	if endings[v1alpha1.RolloutComplete] < 10 || endings[v1alpha1.RolloutRolledBack] < 10 {
		t.Errorf("the courses are too much alike: %v", endings)
	}
}

type course struct {
	*world
	*rand.Rand
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (c *course) addSite() {
	c.join(fmt.Sprint("s", len(c.sites)), pick(c.Rand, "canary", "plain", "plain", "retired", "odd"))
}

func (c *course) happen() {
	site := pick(c.Rand, c.sites...)
	switch n := c.IntN(100); {
	case n < 50:
		c.step(site)
	case n < 75:
		c.checkedPass(pick(c.Rand, whole, whole, c.IntN(6)))
	case n < 82:
		c.now = c.now.Add(pick(c.Rand, time.Second, time.Minute, 10*time.Minute, -time.Minute))
	case n < 88:
		site.Online = c.IntN(4) > 0
	case n < 92 && site.Name != "first":
		label := pick(c.Rand, "canary", "retired", "odd", "value")
		site.Labels[label] = map[string]string{"": "yes"}[site.Labels[label]]
	case n < 93:
		c.addSite()
	case n < 96:
		c.publish(revision{errors: pick(c.Rand, 0.0, 1), without: pick(c.Rand, "", "retired"), faulty: pick(c.Rand, "", "", "odd")})
	case n < 99:
		c.bundle.Spec.Paused = c.IntN(4) == 0
	default:
		c.ask(v1alpha1.StepRollBack, "", 0)
	}
}

func (c *course) checkedPass(writes int) {
	plan := c.decide()
	status := &plan.Status
	if c.revisions[status.GoodRevision].errors > 0 {
		c.t.Fatalf("bad revision %d passed as good", status.GoodRevision)
	}
	if c.revisions[c.target()].errors > 0 && slices.ContainsFunc(status.Waves, func(w v1alpha1.WaveStatus) bool { return w.State == v1alpha1.WavePassed }) {
		c.t.Fatalf("bad revision %d passed a wave: %+v", c.target(), status.Waves)
	}
	for _, order := range plan.Orders {
		if order.Spec != nil {
			c.checkOrder(order, status)
		}
	}
	c.pass(writes)
	if again := c.decide(); writes == whole && slices.ContainsFunc(again.Orders, func(o Order) bool { return o.Spec != nil }) {
		c.t.Fatalf("a second pass writes again: %+v", again.Orders[0].Spec)
	}
}

func (c *course) checkOrder(order Order, status *v1alpha1.BundleStatus) {
	site, spec := order.Site, order.Spec
	fail := func(why string) { c.t.Fatalf("%s: %+v for %+v under %+v", why, spec, site, status) }
	switch old := site.Assignment; {
	case old != nil && old.Spec.ID != spec.ID && !spec.Issued.After(old.Spec.Issued.Time):
		fail("a site would pass over this as stale")
	case spec.Action == v1alpha1.ActionRemove && (status.GoodRevision == 0 || c.offer(status.GoodRevision, site).Selected):
		fail("a site loses what the good revision gives it")
	case spec.Action != v1alpha1.ActionApply:
	case c.offer(spec.Revision, site) != Offer{Selected: true, ID: spec.ID}:
		fail("the revision is not for this site")
	case spec.Revision == status.GoodRevision:
	case spec.Revision != c.target() || status.Phase != v1alpha1.RolloutProgressing || spec.Check == nil:
		fail("this is neither good nor on trial")
	case site.assigned() != spec.Revision && (c.bundle.Spec.Paused || !site.Online):
		fail("the target spreads while paused, or to a site that is away")
	}
}

// end brings every site back, after which the fleet must come to rest on the good revision.
func (c *course) end() {
	c.bundle.Spec.Paused = false
	for _, site := range c.sites {
		site.Online = true
		delete(site.Labels, "odd")
	}
	c.settle()
	status := c.bundle.Status
	if status.Phase == v1alpha1.RolloutProgressing {
		c.t.Fatalf("stuck: %s", status.Ready().Message)
	}
	if plan := c.decide(); len(plan.Orders)+len(plan.Events) > 0 || !equality.Semantic.DeepEqual(plan.Status, status) {
		c.t.Fatalf("not at rest: %+v", plan)
	}
	if status.GoodRevision == 0 {
		return
	}
	for _, site := range c.sites {
		if running, want := c.agents[site.Name].running.ID, c.offer(status.GoodRevision, site).ID; running != want {
			c.t.Fatalf("site %s runs %q, want %q", site.Name, running, want)
		}
	}
}
