package work

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/tally"
)

// take writes a request of the hub into the local copy. For one that it does not take, it returns the answer.
func (b *bundle) take(ctx context.Context, request *fleet.AssignmentSpec) (*fleet.AssignmentStatus, error) {
	hold := func(reason, message string) *fleet.AssignmentStatus {
		return &fleet.AssignmentStatus{ID: request.ID, Phase: fleet.AssignmentApplying, Reason: reason, Message: clip(message), Revision: b.Current.Revision}
	}
	switch {
	case request == nil:
		return nil, nil
	case b.unreadable != nil:
		return hold(reasonUnreadable, b.unreadable.Error()), nil //nolint:nilerr // It goes into status; a retry would not help.
	case request.ID == b.Status.ID:
		if b.Trial != nil && b.Current.ID == request.ID && request.Check != nil && *request.Check != b.Trial.Check {
			b.Trial.Check, b.unsaved = *request.Check, true
		}
		return nil, nil
	}
	if i := slices.IndexFunc(b.Failures, func(failure fleet.AssignmentStatus) bool { return failure.ID == request.ID }); i >= 0 {
		again := b.Failures[i]
		// The hub's way back leads to a revision that failed here, so the site takes its own.
		if request.Check == nil && b.Current.Revision > request.Revision && !request.Issued.Time.Before(b.Issued) {
			b.turnBack()
			b.open(request, fleet.AssignmentFailed)
			b.Status = again
			return nil, nil
		}
		again.Revision = b.Current.Revision
		return &again, nil
	}
	if request.Issued.Time.Before(b.Issued) {
		return hold(reasonStale, fmt.Sprintf("the site has taken a later request, of %s, so the hub may have been restored from a backup; change the Bundle to ask anew",
			b.Issued.UTC().Format(time.RFC3339))), nil
	}

	last, lastProgress := b.record, b.progress
	var err error
	switch request.Action {
	case fleet.ActionApply:
		err = b.takeApply(ctx, request)
	case fleet.ActionRevert:
		b.takeRevert(request)
	case fleet.ActionRemove:
		b.record = record{Inventory: b.Inventory, Removed: true}
		b.open(request, fleet.AssignmentWithdrawn)
	default:
		return hold(reasonUnknown, fmt.Sprintf("this agent does not know the action %q; upgrade it", request.Action)), nil
	}
	if err == nil {
		err = b.save(ctx)
	}
	if err != nil {
		b.record, b.progress = last, lastProgress
		return hold(reasonRetrying, err.Error()), err
	}
	if b.Goal == fleet.AssignmentServing && b.soaks() {
		b.warnHub(ctx)
	}
	return nil, nil
}

func (b *bundle) open(request *fleet.AssignmentSpec, goal fleet.AssignmentPhase) {
	b.Issued, b.Goal = request.Issued.Time, goal
	b.Status = fleet.AssignmentStatus{ID: request.ID, Phase: fleet.AssignmentApplying}
	b.begin()
}

// takeApply returns an error if it cannot tell yet whether the site may run the request.
func (b *bundle) takeApply(ctx context.Context, request *fleet.AssignmentSpec) error {
	next, err := newRelease(request)
	if err != nil {
		b.refuse(request, err)
		return nil
	}
	found, err := b.applier.Check(ctx, next.Objects)
	if err != nil {
		return err
	}
	if lasting := found.Lasting(); lasting != nil {
		b.refuse(request, lasting)
		return nil
	} else if err := found.Err(); err != nil {
		return err
	}

	planned := b.record
	if !b.onProbation() {
		planned.Fallback = b.Current
	}
	planned.Fallback = planned.Fallback.with(found, b.Inventory)
	planned.Current, planned.Baseline, planned.Trial, planned.Removed = next, b.spoiltBaseline(), nil, false
	if request.Check != nil {
		within := scopeOf(planned.Fallback, next)
		// A change that still lacks proof goes on to the next wave within this one, which must not lend it a pass.
		if t := b.Trial; t != nil && !t.Soaked.IsZero() && t.Check.MaxErrorIncrease <= request.Check.MaxErrorIncrease {
			within = within.union(t.Scope)
		}
		before := planned.Baseline.over(b.worker.meter.recent(), within, *request.Check)
		planned.Trial = &trial{Check: *request.Check, Scope: within, Before: before, After: tally.ByHost{}}
	}
	if packed, err := planned.encode(); err != nil {
		return err
	} else if len(packed) > maxRecordBytes {
		b.refuse(request, fmt.Errorf("this revision and the last good one take %d bytes when compressed, and the local copy holds %d; split the Bundle", len(packed), maxRecordBytes))
		return nil
	}
	b.record = planned
	b.open(request, fleet.AssignmentServing)
	b.noteTraffic()
	return nil
}

// onProbation reports whether Current has yet to come through its soak, and so is nothing to go back to.
func (b *bundle) onProbation() bool { return b.Goal == fleet.AssignmentServing && b.Trial != nil }

// refuse fails a request of which nothing has been applied. It also ends one in progress, which the hub has given up.
func (b *bundle) refuse(request *fleet.AssignmentSpec, cause error) {
	if b.onProbation() {
		b.turnBack()
	}
	b.Baseline, b.Trial = b.spoiltBaseline(), nil
	b.open(request, fleet.AssignmentFailed)
	b.markFailed(reasonRefused, cause.Error())
}

func (b *bundle) takeRevert(request *fleet.AssignmentSpec) {
	if b.Current.ID != "" && b.Current.ID == request.Undo || b.onProbation() {
		b.turnBack()
	}
	b.Trial = nil
	b.open(request, fleet.AssignmentWithdrawn)
}

// turnBack makes the last good release the current one. It stays the fallback, so that a second undoing wipes nothing.
func (b *bundle) turnBack() {
	b.Baseline = b.spoiltBaseline()
	b.Current, b.Trial = b.Fallback, nil
	b.begin()
}

// fail undoes the request in progress, for good.
func (b *bundle) fail(reason, message string) {
	b.noteTraffic()
	b.turnBack()
	b.Goal = fleet.AssignmentFailed
	b.markFailed(reason, message)
}

func (b *bundle) markFailed(reason, message string) {
	b.setStatus(fleet.AssignmentFailed, reason, message)
	b.Failures = append(slices.Clone(b.Failures[max(0, len(b.Failures)-maxFailures+1):]), b.Status)
}

// warnHub says, if it quickly can, that a change begins. The hub can then tell a site that the change has cut off from one that was offline.
func (b *bundle) warnHub(ctx context.Context) {
	b.answer.Store(b.status())
	if hub := b.worker.hub.Load(); hub != nil {
		ctx, cancel := context.WithTimeout(ctx, warningTimeout)
		defer cancel()
		_ = hub.sendAnswer(ctx, b.name)
	}
}

// finish ends a request whose objects are in place.
func (b *bundle) finish(ctx context.Context) {
	goal, running := b.Goal, "nothing of the Bundle"
	b.Goal, b.unsaved = "", true
	if len(b.Current.Objects) > 0 {
		running = fmt.Sprintf("revision %d", b.Current.Revision)
	}
	if goal == fleet.AssignmentFailed {
		b.announce(ctx, corev1.EventTypeWarning, b.Status.Reason, fmt.Sprintf("Request %s failed, and the site runs %s: %s", b.Status.ID, running, b.Status.Message))
		return
	}
	b.setStatus(goal, "", "")
	b.announce(ctx, corev1.EventTypeNormal, string(goal), "The site runs "+running)
}
