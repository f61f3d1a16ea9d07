package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// revision is content, as far as a rollout can tell.
type revision struct {
	// errors is the share of requests that fail with it.
	errors float64
	// without is a label whose sites it does not select, and faulty one whose sites cannot have it.
	without, faulty string
}

// world is an API server's objects, with agents that keep to the contract.
type world struct {
	t         rapid.TB
	bundle    *v1alpha1.Bundle
	revisions map[int64]revision
	history   History
	sites     []*Site
	agents    map[string]*agent
	now       time.Time
	events    []string
	invalid   string
}

type agent struct {
	// requests is how many it counts at each step.
	requests int64
	// running and previous are requests to apply. The zero value is nothing.
	running, previous v1alpha1.AssignmentSpec
	failed            []string
	// ran has every revision that it ever applied.
	ran []int64
}

func newWorld(t rapid.TB, policy string) *world {
	w := &world{t: t, bundle: &v1alpha1.Bundle{}, revisions: map[int64]revision{}, history: History{}, agents: map[string]*agent{}, now: time.Unix(1e9, 0)}
	w.bundle.Name = "shop"
	w.setPolicy(policy)
	return w
}

func (w *world) setPolicy(policy string) {
	w.bundle.Spec.Rollout = v1alpha1.Rollout{}
	if err := yaml.UnmarshalStrict([]byte(policy), &w.bundle.Spec.Rollout); err != nil {
		w.t.Fatal(err)
	}
	w.bundle.SetDefaults(context.Background())
}

func (w *world) join(name string, labels ...string) *Site {
	site := &Site{Name: name, Online: true, Labels: map[string]string{}}
	for _, label := range labels {
		site.Labels[label] = "yes"
	}
	w.sites, w.agents[name] = append(w.sites, site), &agent{requests: 100}
	slices.SortFunc(w.sites, func(a, b *Site) int { return strings.Compare(a.Name, b.Name) })
	return site
}

func (w *world) target() int64 { return int64(len(w.revisions)) }

func (w *world) publish(r revision) {
	w.history = w.history.After(&w.bundle.Status)
	w.revisions[w.target()+1] = r
	w.history[w.target()] = ""
}

func (w *world) offer(number int64, site *Site) Offer {
	r := w.revisions[number]
	if site.Labels[r.without] != "" {
		return Offer{}
	}
	offer := Offer{Selected: true, ID: fmt.Sprint(number, site.Labels["value"])}
	if site.Labels[r.faulty] != "" {
		offer.Fault = "invalid here"
	}
	return offer
}

func (w *world) decide() Plan {
	return Decide(State{Bundle: w.bundle, Invalid: w.invalid, Target: w.target(), History: w.history, Sites: w.sites, Offer: w.offer, Now: w.now})
}

// pass is one of the hub's, which stops after so many writes.
func (w *world) pass(writes int) Plan {
	w.history = w.history.After(&w.bundle.Status)
	plan := w.decide()
	steps := []func(){
		func() { w.bundle.Status = plan.Status },
		func() { w.history = w.history.After(&plan.Status) },
		func() { w.bundle.Spec.Request = nil },
	}
	for _, order := range plan.Orders {
		steps = append(steps, func() { write(order) })
	}
	for _, step := range steps[:min(writes, len(steps))] {
		step()
	}
	for _, event := range plan.Events {
		w.events = append(w.events, event.Reason)
	}
	return plan
}

func write(order Order) {
	switch site := order.Site; {
	case order.Spec == nil:
		site.Assignment = nil
	case site.Assignment == nil:
		site.Assignment = &v1alpha1.Assignment{Spec: *order.Spec}
	default:
		site.Assignment.Spec = *order.Spec
	}
}

// step lets an agent go one phase further.
func (w *world) step(site *Site) {
	a := w.agents[site.Name]
	if !site.Online || site.Assignment == nil {
		return
	}
	spec, status := site.Assignment.Spec, &site.Assignment.Status
	if status.ID != spec.ID {
		*status = v1alpha1.AssignmentStatus{ID: spec.ID}
	}
	switch {
	case spec.Action == v1alpha1.ActionRemove:
		*a, status.Phase = agent{requests: a.requests, ran: a.ran}, v1alpha1.AssignmentWithdrawn
	case spec.Action == v1alpha1.ActionRevert:
		if status.Phase = v1alpha1.AssignmentWithdrawn; a.running.ID == spec.Undo {
			a.running = a.previous
		}
	case slices.Contains(a.failed, spec.ID):
		status.Phase = v1alpha1.AssignmentFailed
	case a.running.ID != spec.ID:
		a.previous, a.running, a.ran = a.running, spec, append(a.ran, spec.Revision)
		status.Phase, status.Traffic = v1alpha1.AssignmentSoaking, &v1alpha1.Traffic{Before: v1alpha1.Counts{Requests: 10 * a.requests}}
	case spec.Check == nil || status.Traffic == nil:
		status.Phase = v1alpha1.AssignmentServing
	case status.Phase == v1alpha1.AssignmentSoaking || spec.Check.Judge(status.Traffic.Before, status.Traffic.After) == v1alpha1.VerdictTooFewRequests:
		status.Phase = v1alpha1.AssignmentServing
		status.Traffic.After = status.Traffic.After.Plus(v1alpha1.Counts{Requests: a.requests, ServerErrors: int64(float64(a.requests) * w.revisions[spec.Revision].errors)})
		if spec.Check.Judge(status.Traffic.Before, status.Traffic.After) == v1alpha1.VerdictErrorsRose {
			a.running, a.failed = a.previous, append(a.failed, spec.ID)
			status.Phase, status.Reason = v1alpha1.AssignmentFailed, string(v1alpha1.VerdictErrorsRose)
		}
	}
}

const whole = 1 << 20

func (w *world) run(rounds int) {
	for range rounds {
		w.pass(whole)
		for _, site := range w.sites {
			w.step(site)
		}
		w.now = w.now.Add(30 * time.Second)
	}
	w.pass(whole)
}

func (w *world) settle() { w.run(30) }

func (w *world) ask(step v1alpha1.Step, wave string, to int64) {
	w.bundle.Spec.Request = &v1alpha1.Request{Step: step, Revision: w.target(), Wave: wave, To: to}
}

// expect checks the reason of Ready, and what each site runs, in the order of their names.
func (w *world) expect(reason string, running ...int64) {
	w.t.Helper()
	var got []int64
	for _, site := range w.sites {
		got = append(got, w.agents[site.Name].running.Revision)
	}
	if ready := w.bundle.Status.Ready(); ready.Reason != reason || !slices.Equal(got, running) {
		w.t.Fatalf("%s (%s) with %v, want %s with %v", ready.Reason, ready.Message, got, reason, running)
	}
}

func (w *world) expectProven(status metav1.ConditionStatus, reason string) {
	w.t.Helper()
	if !slices.ContainsFunc(w.bundle.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type == v1alpha1.BundleProven && c.Status == status && c.Reason == reason
	}) {
		w.t.Fatalf("want Proven=%s for %s in %+v", status, reason, w.bundle.Status.Conditions)
	}
}

func (w *world) expectNeverRan(revision int64, sites ...string) {
	w.t.Helper()
	for _, site := range sites {
		if slices.Contains(w.agents[site].ran, revision) {
			w.t.Fatalf("site %s ran revision %d", site, revision)
		}
	}
}
