package rollout

import (
	"cmp"
	"errors"
	"fmt"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// obey takes an operator's step. To take it twice changes nothing, since the hub may stop before it has cleared the request.
func (d *decision) obey(request *v1alpha1.Request) {
	if request == nil || request.Step == v1alpha1.StepRetry && request.Revision == d.Target-1 {
		return
	}
	var err error
	switch {
	case request.Revision != d.Target:
		err = fmt.Errorf("the newest revision is %d", d.Target)
	case request.Step == v1alpha1.StepAdvance:
		err = d.advanceFrom(request.Wave)
	case request.Step == v1alpha1.StepRollBack:
		err = d.goBackTo(request.To)
	default:
		err = errors.New("the hub could not make a new revision")
	}
	if err != nil {
		d.warn("RequestRefused", "%s of revision %d: %v", request.Step, request.Revision, err)
	}
}

func (d *decision) advanceFrom(name string) error {
	open := d.Status.OpenWave()
	if open == nil || open.Name != name {
		return fmt.Errorf("wave %q is not open", name)
	}
	if reason := d.Status.Ready().Reason; reason != v1alpha1.BundleTooFewRequests && reason != v1alpha1.BundleNoSiteServes {
		return fmt.Errorf("wave %s is not waiting for proof", name)
	}
	open.Verdict = v1alpha1.VerdictTooFewRequests
	d.pass(open)
	return nil
}

func (d *decision) goBackTo(to int64) error {
	s := &d.Status
	_, kept := d.History[to]
	switch {
	case to == 0 && s.Phase == v1alpha1.RolloutComplete:
		return errors.New("the rollout is complete, so name the revision to go back to")
	case to != 0 && (!kept || to >= d.Target):
		return fmt.Errorf("there is no earlier revision %d", to)
	case s.Phase == v1alpha1.RolloutRolledBack && (to == 0 || to == s.GoodRevision):
		return nil
	}
	s.GoodRevision = cmp.Or(to, s.GoodRevision)
	d.rollBack("an operator asked for it")
	return nil
}
