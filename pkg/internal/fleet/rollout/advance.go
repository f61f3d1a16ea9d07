package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// advance rolls back, or passes as many waves as may pass.
func (d *decision) advance() {
	d.openNext()
	for {
		at := slices.IndexFunc(d.waves, func(w *wave) bool { return w.status.State == v1alpha1.WaveOpen })
		if at >= 0 {
			d.measure(d.waves[at], d.waves[at].check)
		}
		if failure := d.failure(); failure != "" {
			d.rollBack(failure)
			return
		}
		if at < 0 {
			d.Status.Phase, d.Status.GoodRevision = v1alpha1.RolloutComplete, d.Target
			d.tell("RolloutComplete", "revision %d has passed every wave", d.Target)
			return
		}
		if !d.passes(d.waves[at]) {
			return
		}
		d.pass(d.waves[at].status)
		d.openNext()
	}
}

// openNext leaves open the first wave that has not passed, and no other, also after the waves were edited.
func (d *decision) openNext() {
	opened := false
	for _, w := range d.waves {
		switch s := w.status; {
		case s.State == v1alpha1.WavePassed:
		case opened:
			*s = v1alpha1.WaveStatus{Name: s.Name, State: v1alpha1.WavePending, Sites: count(w.members, targetOf)}
		default:
			opened, s.State, s.OpenedAt = true, v1alpha1.WaveOpen, cmp.Or(s.OpenedAt, &d.now)
		}
	}
}

func (d *decision) pass(s *v1alpha1.WaveStatus) {
	s.State = v1alpha1.WavePassed
	switch {
	case s.Verdict == v1alpha1.VerdictTooFewRequests:
		d.warn("WavePassedWithoutProof", "revision %d passed wave %s without proof: %s", d.Target, s.Name, s.After)
	case s.Verdict == v1alpha1.VerdictHealthy:
		d.tell("WavePassed", "revision %d passed wave %s: %s", d.Target, s.Name, s.After)
	case s.Sites.Updated > 0:
		d.tell("WavePassed", "revision %d passed wave %s, where it changes no host", d.Target, s.Name)
	}
}

// measure brings a wave's status up to date.
func (d *decision) measure(w *wave, check v1alpha1.Check) {
	s := w.status
	s.Sites = count(w.members, targetOf)
	var reports []*v1alpha1.Traffic
	soaked := false
	for _, m := range w.members {
		phase := m.phase(m.target.ID)
		soaked = soaked || phase == v1alpha1.AssignmentServing
		if (m.serves(m.target.ID) || phase == v1alpha1.AssignmentFailed) && m.Assignment.Status.Traffic != nil {
			reports = append(reports, m.Assignment.Status.Traffic)
		}
	}
	s.Before, s.After = pool(reports)
	switch s.Verdict = check.Judge(s.Before, s.After); {
	case s.Verdict == v1alpha1.VerdictErrorsRose:
	case !soaked:
		s.Verdict = ""
	case len(reports) == 0:
		s.Verdict = v1alpha1.VerdictNoHostChanged
	}
}

// failure returns what shows the target to be bad, if anything does. A site of a wave that has passed still counts.
func (d *decision) failure() string {
	for _, m := range d.members {
		if m.assigned() == d.Target && m.phase(m.Assignment.Spec.ID) == v1alpha1.AssignmentFailed {
			return siteFailure(m)
		}
	}
	return waveFailure(d.Status.OpenWave())
}

func siteFailure(m *member) string { return fmt.Sprintf("site %s: %s", m.Name, said(m.Assignment)) }

func waveFailure(s *v1alpha1.WaveStatus) string {
	if s == nil || s.Verdict != v1alpha1.VerdictErrorsRose {
		return ""
	}
	return fmt.Sprintf("errors rose in wave %s, from %s to %s", s.Name, s.Before, s.After)
}

func said(a *v1alpha1.Assignment) string {
	return cmp.Or(a.Status.Message, a.Status.Reason, string(a.Status.Phase))
}

// passes reports whether the open wave is done with, and otherwise notes why not.
func (d *decision) passes(w *wave) bool {
	s := w.status
	if d.paused() {
		return d.holds(v1alpha1.BundlePaused, "revision %d is paused in wave %s; `lintel fleet resume %s` goes on", d.Target, s.Name, d.Bundle.Name)
	}
	if d.awaits(w) {
		return d.holds(v1alpha1.BundleRollingOut, "revision %d is in wave %s, where %d of %d sites serve it", d.Target, s.Name, s.Sites.Updated, s.Sites.Selected)
	}
	if s.Verdict == v1alpha1.VerdictHealthy || s.Verdict == v1alpha1.VerdictNoHostChanged {
		return true
	}
	const override = "; `lintel fleet resume %s --without-proof` goes on"
	proceed := d.Bundle.Spec.Rollout.WithoutProof == v1alpha1.ProceedWithoutProof
	switch selected := count(d.members, targetOf).Selected; {
	case selected == 0:
		// A slip in the selector would otherwise take the Bundle from every site at once.
		return !slices.ContainsFunc(d.members, func(m *member) bool { return m.assigned() != 0 }) ||
			d.holds(v1alpha1.BundleNoSiteServes, "revision %d selects no site, and would be taken from all"+override, d.Target, d.Bundle.Name)
	case s.Verdict == v1alpha1.VerdictTooFewRequests:
		return proceed || !d.guardsOthers(w) || d.holds(v1alpha1.BundleTooFewRequests,
			"too few requests to prove revision %d in wave %s: %s, where %d or more must show no rise in errors"+override,
			d.Target, s.Name, s.After, w.check.MinRequests, d.Bundle.Name)
	}
	// No site of the wave has soaked. Those that were away all along are no reason to wait, once others have tried the target.
	silenced := slices.ContainsFunc(w.members, func(m *member) bool { return m.assigned() == d.Target })
	tried := slices.ContainsFunc(d.members, func(m *member) bool { return m.phase(m.target.ID) == v1alpha1.AssignmentServing })
	return tried && (!silenced || proceed) || proceed && d.guardsOthers(w) || d.holds(v1alpha1.BundleNoSiteServes,
		"no site of wave %s has reported on revision %d (selected: %d, offline: %d, failed: %d)"+override,
		s.Name, d.Target, s.Sites.Selected, s.Sites.Offline, s.Sites.Failed, d.Bundle.Name)
}

func (d *decision) holds(reason, format string, args ...any) (passes bool) {
	d.hold.reason, d.hold.message = reason, fmt.Sprintf(format, args...)
	return false
}

// awaits reports whether a site that answers has yet to serve the target or to
// end its soak. Neither a site that is stuck, nor a trickle of new ones, holds a wave for ever.
func (d *decision) awaits(w *wave) bool {
	s, deadline := w.status, w.check.Deadline.Duration
	coming, soaking := false, false
	for _, m := range w.members {
		switch {
		case !m.Online || m.target.Fault != "" || m.Obstacle != "":
		case m.serves(m.target.ID):
			soaking = soaking || m.phase(m.target.ID) == v1alpha1.AssignmentSoaking
		case m.assigned() != d.Target || m.Assignment.Spec.ID != m.target.ID || d.Now.Before(m.Assignment.Spec.Issued.Add(deadline)):
			coming = true
		}
	}
	if s.ServedAt == nil && !coming && s.Sites.Updated > 0 {
		s.ServedAt = &d.now
	}
	return (coming || soaking) && (s.ServedAt == nil || s.Verdict == "" || d.Now.Before(s.ServedAt.Add(w.check.Soak.Duration+deadline)))
}

// guardsOthers reports whether a site in a later wave has yet to get the target.
func (d *decision) guardsOthers(w *wave) bool {
	return slices.ContainsFunc(d.waves[slices.Index(d.waves, w)+1:], func(later *wave) bool {
		return later.status.State != v1alpha1.WavePassed && len(later.members) > 0
	})
}
