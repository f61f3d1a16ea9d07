package rollout

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// order brings one site's Assignment in line with the status.
func (d *decision) order(m *member) {
	if d.progressing() && m.wave != nil {
		has := m.assigned() == d.Target
		// An offline site gets the target when it is back, so that one that has it and is silent went silent with it.
		due := m.wave.status.State != v1alpha1.WavePending && m.Online && !d.paused()
		switch {
		case (has || due) && m.target.Fault == "":
			d.apply(m, d.Target, m.target, &m.wave.check)
			return
		case has, d.overtaken(m.assigned()):
			return
		}
	}
	d.settle(m)
}

// overtaken reports whether a revision was still going out when the target came.
// Its sites keep it until their turn, which spares them a step back and a step forward.
func (d *decision) overtaken(revision int64) bool {
	outcome, kept := d.History[revision]
	return kept && outcome == "" && revision > d.Status.GoodRevision
}

// settle puts a site on the good revision.
func (d *decision) settle(m *member) {
	good, assigned := d.good(m), m.assigned()
	_, known := d.History[assigned]
	// A revision that the hub does not know is from before a restore, and may well be good.
	bad := known && assigned > d.Status.GoodRevision && (d.Status.Phase == v1alpha1.RolloutRolledBack || !d.overtaken(assigned) || assigned == d.Target)
	switch {
	case good.Selected && good.Fault == "" && bad:
		d.apply(m, d.Status.GoodRevision, good, nil)
	case good.Selected && good.Fault == "":
		check := d.waves[len(d.waves)-1].check
		if m.wave != nil {
			check = m.wave.check
		}
		d.apply(m, d.Status.GoodRevision, good, &check)
	case d.hasGood() && !good.Selected:
		d.Orders = append(d.Orders, Remove(m.Site, d.Now)...)
	case bad:
		undo := m.Assignment.Spec.ID
		d.Orders = append(d.Orders, issue(m.Site, d.Now, v1alpha1.AssignmentSpec{ID: "undo-" + undo, Action: v1alpha1.ActionRevert, Revision: assigned, Undo: undo}))
	default:
		d.Orders = append(d.Orders, Tidy(m.Site)...)
	}
}

func (d *decision) apply(m *member, revision int64, offer Offer, check *v1alpha1.Check) {
	spec := v1alpha1.AssignmentSpec{ID: offer.ID, Action: v1alpha1.ActionApply, Revision: revision, Check: check}
	switch a := m.Assignment; {
	case a == nil || a.Spec.ID != offer.ID:
		d.Orders = append(d.Orders, issue(m.Site, d.Now, spec))
	case revision == d.Target && d.progressing() && m.wave.status.State == v1alpha1.WaveOpen && (a.Spec.Check == nil || *a.Spec.Check != *check):
		spec.Issued = a.Spec.Issued
		d.Orders = append(d.Orders, Order{m.Site, &spec})
	}
}

// Remove returns the order, if any, that takes the Bundle from a site.
func Remove(site *Site, now time.Time) []Order {
	if site.Assignment == nil || site.Assignment.Spec.Action == v1alpha1.ActionRemove {
		return Tidy(site)
	}
	order := issue(site, now, v1alpha1.AssignmentSpec{Action: v1alpha1.ActionRemove})
	// The answer to an earlier removal may still be in the status.
	order.Spec.ID = fmt.Sprint("remove-", order.Spec.Issued.UnixMicro())
	return []Order{order}
}

// Tidy returns the order, if any, that deletes an Assignment whose removal is done.
func Tidy(site *Site) []Order {
	if a := site.Assignment; a != nil && a.Spec.Action == v1alpha1.ActionRemove && site.phase(a.Spec.ID) == v1alpha1.AssignmentWithdrawn {
		return []Order{{Site: site}}
	}
	return nil
}

// issue dates a request later than the one before it, whatever this replica's clock says.
func issue(site *Site, now time.Time, spec v1alpha1.AssignmentSpec) Order {
	issued := now.Truncate(time.Microsecond)
	if a := site.Assignment; a != nil && !issued.After(a.Spec.Issued.Time) {
		issued = a.Spec.Issued.Add(time.Microsecond)
	}
	spec.Issued = metav1.NewMicroTime(issued)
	return Order{site, &spec}
}
