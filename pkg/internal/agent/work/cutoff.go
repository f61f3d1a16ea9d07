package work

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// stepBackFor is how long the hub has to come back in reach once a suspect change is undone.
const stepBackFor = 2 * time.Minute

// sparesUplink reports whether the change that is served has left the hub in reach. If the hub stays away, the site
// steps back to its last good revision, to tell an outage from a change that no hub could ever take back.
func (b *bundle) sparesUplink(ctx context.Context) bool {
	limit := b.worker.options.CutOffAfter
	if b.Trial.Spared || limit == 0 {
		return true
	}
	uplink, overdue := &b.worker.uplink, b.progress.served.Add(limit)
	switch state := uplink.since(b.progress.served); {
	case state == hubless:
		return true
	case state == reached:
		b.Trial.Spared, b.unsaved = true, true
	case state == missed && time.Now().After(overdue) && uplink.since(overdue) == missed:
		b.progress.steppedBack, b.due = time.Now(), time.Time{}
		b.announce(ctx, corev1.EventTypeWarning, reasonSteppedBack,
			fmt.Sprintf("The hub has been out of reach since revision %d was served; trying whether it is without that revision", b.Current.Revision))
	}
	return b.Trial.Spared
}

// awaitHub ends a step back.
func (b *bundle) awaitHub(ctx context.Context) {
	switch p := b.progress; {
	case b.worker.uplink.since(p.steppedBack) == reached:
		b.fail(reasonCutOff, fmt.Sprintf("the hub was out of reach for %s from when the change was served, and answered once it was undone",
			p.steppedBack.Sub(p.served).Round(time.Second)))
	case time.Since(p.steppedBack) >= stepBackFor:
		b.Trial.Spared = true
		clear(b.Trial.After)
		b.begin()
		b.announce(ctx, corev1.EventTypeNormal, reasonResumed, fmt.Sprintf("The hub is out of reach without revision %d too, so that is applied again", b.Current.Revision))
	}
}

// wanted returns the release whose objects the cluster should hold now.
func (b *bundle) wanted() release {
	if b.progress.steppedBack.IsZero() {
		return b.Current
	}
	return b.Fallback
}
