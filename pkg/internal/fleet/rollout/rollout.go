// Package rollout decides how a Bundle's newest revision goes on, as a pure
// function of what the API holds. Whoever calls it may stop at any point: the
// next call, on what was written so far, carries on.
package rollout

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// State is all that a decision depends on.
type State struct {
	// Bundle has its defaults.
	Bundle *v1alpha1.Bundle
	// Invalid is what is wrong with the Bundle's spec. It pauses the rollout of the last valid content.
	Invalid string
	// Target is the number of the newest revision, or 0 if no content was valid yet.
	Target  int64
	History History
	// Sites are the fleet's members, by name.
	Sites []*Site
	// Offer says what a revision of History holds for a site.
	Offer func(revision int64, site *Site) Offer
	Now   time.Time
}

// Site is a member of the fleet.
type Site struct {
	Name, Namespace string
	Labels          map[string]string
	Online          bool
	// Assignment is nil if there is none. Its manifests are not read.
	Assignment *v1alpha1.Assignment
	// Obstacle is why the API server refused the last write of the Assignment, if it did.
	Obstacle string
}

// Offer is a revision as one site would get it.
type Offer struct {
	Selected bool
	// ID is the same for as long as the site's manifests are.
	ID string
	// Fault is why the site cannot have it.
	Fault string
}

// Plan is a decision. Its Status must be stored before its Orders are carried out.
type Plan struct {
	Status v1alpha1.BundleStatus
	Orders []Order
	// Events are worth telling once Status is stored.
	Events []Event
}

// Order is a write of a site's Assignment. For Apply, the writer adds the manifests.
type Order struct {
	Site *Site
	// Spec is nil to delete the Assignment.
	Spec *v1alpha1.AssignmentSpec
}

// Event is a turn that a rollout took.
type Event struct {
	Warning         bool
	Reason, Message string
}

// decision is a Plan in the making.
type decision struct {
	State
	Plan
	now     metav1.Time
	members []*member
	waves   []*wave
	// hold is why the open wave has not passed.
	hold struct{ reason, message string }
}

// member is a site with its place in the rollout of the target.
type member struct {
	*Site
	target Offer
	// wave is nil if the target does not select the site.
	wave *wave
}

// Decide returns the next step.
func Decide(state State) Plan {
	d := &decision{State: state, now: metav1.NewTime(state.Now.Truncate(time.Second))}
	d.Status = *state.Bundle.Status.DeepCopy()
	d.Status.ObservedGeneration = state.Bundle.Generation
	if d.Target == 0 {
		d.markReady(metav1.ConditionFalse, v1alpha1.BundleInvalid, d.Invalid)
		return d.Plan
	}
	d.adopt()
	for _, site := range d.Sites {
		d.members = append(d.members, &member{Site: site, target: d.Offer(d.Target, site)})
	}
	d.formWaves()
	d.obey(d.Bundle.Spec.Request)
	d.reconsider()
	if d.progressing() {
		d.advance()
	}
	for _, m := range d.members {
		d.order(m)
	}
	d.report()
	return d.Plan
}

func (d *decision) paused() bool { return d.Bundle.Spec.Paused || d.Invalid != "" }

func (d *decision) progressing() bool { return d.Status.Phase == v1alpha1.RolloutProgressing }

// adopt starts on a new target, or picks up from the history where a restored Bundle has lost its status.
func (d *decision) adopt() {
	s := &d.Status
	if s.Revision == d.Target {
		return
	}
	if s.Revision == 0 {
		s.GoodRevision = d.History.LastGood(d.Target + 1)
	}
	s.Revision, s.Phase, s.Failure, s.Waves = d.Target, d.History[d.Target], "", nil
	switch s.Phase {
	case v1alpha1.RolloutComplete:
		s.GoodRevision = d.Target
	case v1alpha1.RolloutRolledBack:
		s.Failure = "the revision's label says so"
	default:
		s.Phase = v1alpha1.RolloutProgressing
		d.tell("RolloutStarted", "rolling out revision %d", d.Target)
	}
}

func (d *decision) rollBack(failure string) {
	if open := d.Status.OpenWave(); open != nil {
		open.State = v1alpha1.WaveFailed
	}
	d.Status.Phase, d.Status.Failure = v1alpha1.RolloutRolledBack, failure
	d.warn("RolledBack", "%s", d.rolledBack())
}

func (d *decision) rolledBack() string {
	to := "what each site ran before"
	if d.hasGood() {
		to = fmt.Sprint("revision ", d.Status.GoodRevision)
	}
	return fmt.Sprintf("revision %d was rolled back to %s: %s", d.Target, to, d.Status.Failure)
}

func (d *decision) hasGood() bool {
	_, kept := d.History[d.Status.GoodRevision]
	return kept
}

// good returns the good revision's offer, which selects no site if there is no such revision.
func (d *decision) good(m *member) Offer {
	switch {
	case !d.hasGood():
		return Offer{}
	case d.Status.GoodRevision == d.Target:
		return m.target
	}
	return d.Offer(d.Status.GoodRevision, m.Site)
}

func (d *decision) tell(reason, format string, args ...any) {
	d.Events = append(d.Events, Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (d *decision) warn(reason, format string, args ...any) {
	d.Events = append(d.Events, Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// assigned returns the revision that the site is asked to apply, or 0.
func (s *Site) assigned() int64 {
	if s.Assignment == nil || s.Assignment.Spec.Action != v1alpha1.ActionApply {
		return 0
	}
	return s.Assignment.Spec.Revision
}

// phase returns the site's answer to the request with that ID, if that is the one that stands.
func (s *Site) phase(id string) v1alpha1.AssignmentPhase {
	if a := s.Assignment; a != nil && a.Spec.ID == id && a.Status.ID == id {
		return a.Status.Phase
	}
	return ""
}

func (s *Site) serves(id string) bool {
	phase := s.phase(id)
	return phase == v1alpha1.AssignmentSoaking || phase == v1alpha1.AssignmentServing
}
