package rollout

import (
	"cmp"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// probation is how long after its soak a site goes on counting for a change that has no proof.
const probation = 24 * time.Hour

// reconsider goes on judging the waves that passed without proof, also once the
// rollout is complete: a change that went out at night meets its traffic in the morning.
func (d *decision) reconsider() {
	for _, w := range d.waves {
		if d.Status.Phase == v1alpha1.RolloutRolledBack || !d.onProbation(w) {
			continue
		}
		s := w.status
		d.measure(w, d.terms(w))
		s.Verdict = cmp.Or(s.Verdict, v1alpha1.VerdictTooFewRequests)
		failure := d.lateFailure(w)
		switch {
		case failure != "" && d.isAllThereIs():
			if s.Verdict == v1alpha1.VerdictErrorsRose {
				d.warn(string(s.Verdict), "revision %d stays, as there is none to go back to: %s", d.Target, failure)
			}
		case failure != "":
			s.State = v1alpha1.WaveFailed
			if d.Status.GoodRevision == d.Target {
				d.Status.GoodRevision = d.History.LastGood(d.Target)
			}
			d.rollBack(failure)
		case s.Verdict == v1alpha1.VerdictHealthy:
			d.tell("WaveProven", "revision %d now has proof in wave %s: %s", d.Target, s.Name, s.After)
		}
	}
}

// isAllThereIs reports whether going back would take the routes from every site, perhaps for one site's broken backend.
func (d *decision) isAllThereIs() bool {
	return d.Status.Phase == v1alpha1.RolloutComplete && d.History.LastGood(d.Target) == 0
}

func (d *decision) onProbation(w *wave) bool {
	s := w.status
	since := cmp.Or(s.ServedAt, s.OpenedAt)
	return s.State == v1alpha1.WavePassed && s.Verdict == v1alpha1.VerdictTooFewRequests &&
		since != nil && d.Now.Before(since.Add(w.check.Soak.Duration+probation))
}

// terms returns the check that the wave's sites hold. A later edit of the policy is meant for a later revision.
func (d *decision) terms(w *wave) v1alpha1.Check {
	if i := slices.IndexFunc(w.members, func(m *member) bool { return m.assigned() == d.Target && m.Assignment.Spec.Check != nil }); i >= 0 {
		return *w.members[i].Assignment.Spec.Check
	}
	return w.check
}

// lateFailure heeds only traffic. A site that comes late and refuses the target says nothing about the others.
func (d *decision) lateFailure(w *wave) string {
	for _, m := range w.members {
		if m.phase(m.target.ID) == v1alpha1.AssignmentFailed && m.Assignment.Status.Reason == string(v1alpha1.VerdictErrorsRose) {
			return siteFailure(m)
		}
	}
	return waveFailure(w.status)
}
