package rollout

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

const maxProblems = 10

func targetOf(m *member) Offer { return m.target }

func count(members []*member, offerFor func(*member) Offer) (counts v1alpha1.SiteCounts) {
	for _, m := range members {
		offer := offerFor(m)
		if !offer.Selected {
			continue
		}
		counts.Selected++
		if !m.Online {
			counts.Offline++
		}
		if m.serves(offer.ID) {
			counts.Updated++
		} else if problem(m, offer) != "" {
			counts.Failed++
		}
	}
	return counts
}

func problem(m *member, offer Offer) string {
	if phase := m.phase(offer.ID); phase == v1alpha1.AssignmentFailed || phase != "" && m.Online && m.Assignment.Status.IsStuck() {
		return said(m.Assignment)
	}
	return cmp.Or(offer.Fault, m.Obstacle)
}

// report fills in the counts and the conditions.
func (d *decision) report() {
	s, offerFor := &d.Status, targetOf
	if s.Phase == v1alpha1.RolloutRolledBack {
		offerFor = d.good
	}
	s.Sites, s.Problems = count(d.members, offerFor), nil
	for _, m := range d.members {
		if message := problem(m, offerFor(m)); message != "" && len(s.Problems) < maxProblems {
			s.Problems = append(s.Problems, v1alpha1.SiteProblem{Site: m.Name, Message: fmt.Sprintf("%.1024s", message)})
		}
	}

	d.markReady(d.ready())
	status, reason, message := d.proven()
	s.Mark(d.now, v1alpha1.BundleProven, status, reason, message)
}

func (d *decision) markReady(status metav1.ConditionStatus, reason, message string) {
	needsOperator := []string{v1alpha1.BundleInvalid, v1alpha1.BundleTooFewRequests, v1alpha1.BundleNoSiteServes, v1alpha1.BundleSitesFailed}
	if reason != d.Status.Ready().Reason && slices.Contains(needsOperator, reason) {
		d.warn(reason, "%s", message)
	}
	d.Status.Mark(d.now, v1alpha1.BundleReady, status, reason, fmt.Sprintf("%.4096s", message))
}

func (d *decision) ready() (status metav1.ConditionStatus, reason, message string) {
	switch s := &d.Status; {
	case d.Invalid != "":
		return metav1.ConditionFalse, v1alpha1.BundleInvalid, d.Invalid
	case d.progressing():
		return metav1.ConditionUnknown, d.hold.reason, d.hold.message
	case s.Phase == v1alpha1.RolloutRolledBack:
		return metav1.ConditionFalse, v1alpha1.BundleRolledBack, d.rolledBack()
	case s.Sites.Failed > 0:
		return metav1.ConditionFalse, v1alpha1.BundleSitesFailed, fmt.Sprintf("revision %d has passed every wave, but %d of %d sites cannot run it; %s: %s",
			d.Target, s.Sites.Failed, s.Sites.Selected, s.Problems[0].Site, s.Problems[0].Message)
	default:
		return metav1.ConditionTrue, v1alpha1.BundleComplete, fmt.Sprintf("%d of %d sites serve revision %d", s.Sites.Updated, s.Sites.Selected, d.Target)
	}
}

func (d *decision) proven() (status metav1.ConditionStatus, reason, message string) {
	with := func(verdict v1alpha1.Verdict) int {
		return slices.IndexFunc(d.Status.Waves, func(w v1alpha1.WaveStatus) bool { return w.Verdict == verdict })
	}
	switch quiet, failing := with(v1alpha1.VerdictTooFewRequests), with(v1alpha1.VerdictErrorsRose); {
	case d.Status.Phase == v1alpha1.RolloutRolledBack:
		return metav1.ConditionFalse, v1alpha1.BundleRolledBack, d.Status.Failure
	case failing >= 0:
		return metav1.ConditionFalse, string(v1alpha1.VerdictErrorsRose), waveFailure(&d.Status.Waves[failing])
	case quiet >= 0:
		w := d.Status.Waves[quiet]
		return metav1.ConditionFalse, v1alpha1.BundleTooFewRequests, fmt.Sprintf("too few requests are no proof: wave %s had %s", w.Name, w.After)
	case d.progressing():
		return metav1.ConditionUnknown, v1alpha1.BundleRollingOut, "not every wave has been judged"
	case with(v1alpha1.VerdictHealthy) >= 0:
		return metav1.ConditionTrue, string(v1alpha1.VerdictHealthy), "the error rate stayed near its earlier level"
	case with(v1alpha1.VerdictNoHostChanged) >= 0:
		return metav1.ConditionTrue, string(v1alpha1.VerdictNoHostChanged), "the revision changes no host"
	}
	return metav1.ConditionFalse, v1alpha1.BundleNoSiteServes, "no wave has judged the revision; each site that gets it does so by itself"
}
