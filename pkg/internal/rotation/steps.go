package rotation

import (
	"fmt"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

// advance does the work of the keyring's stage, and leaves the stage when no pod speaks against it.
func (d *decider) advance() {
	switch d.Keyring.Stage {
	case v1alpha1.StepDistributing:
		d.distribute()
	case v1alpha1.StepSwitching, v1alpha1.StepRenewingLeaves:
		d.switchIssuer()
	case v1alpha1.StepRecovering:
		d.restore()
	case v1alpha1.StepDropping:
		d.drop()
	}
}

func (d *decider) distribute() {
	k := d.Keyring
	deadline := k.Current.Certificate().NotAfter
	if !k.Current.HasKey() {
		deadline = slices.Concat(k.Current.Chain, d.Issuer.Chain).FirstToExpire().NotAfter
	}
	if d.await("do not trust the new anchor yet", d.Status.Bundle.Since.Time, deadline, d.behind) {
		k.Previous, k.Current, k.Next, k.Stage = k.Current, k.Next, pki.Pair{}, v1alpha1.StepSwitching
		d.store(k, "AnchorDistributed", "Every pod trusts the new anchor "+describe(k.newest()))
	}
}

func (d *decider) switchIssuer() {
	rotation := d.Status.Rotation
	if !d.switched {
		d.installIssuer()
		return
	}
	if rotation.LeavesSince == nil {
		// An event would show that one replica has loaded the issuer. Only their age shows that all have.
		stale := func(p Pod) bool {
			return p.Component == linkerd.Identity && d.predates(p, rotation.IssuerSince.Time) || inControlPlane(p) && d.behind(p)
		}
		// Should the old anchor expire first, nothing would show that calls still work, and a recovery would begin.
		deadline := earlier(d.repairDeadline(), d.Keyring.Previous.Certificate().NotAfter)
		if !d.await("of the control plane may still have the old issuer or bundle", d.lastChange(), deadline, stale) {
			return
		}
		rotation.LeavesSince = new(stamp(d.Now))
	}
	rotation.Step = v1alpha1.StepRenewingLeaves
	d.renewLeaves()
}

// installIssuer looks at the pods once more, since the keyring may have moved on long ago, or by drift.
func (d *decider) installIssuer() {
	deadline := slices.Concat(d.Keyring.Previous.Chain, d.Issuer.Chain).FirstToExpire().NotAfter
	// In a split mesh waiting would do harm: the identity service might load the old issuer.
	if !d.split() && !d.await("do not trust the new anchor yet", d.Status.Bundle.Since.Time, deadline, d.behind) {
		d.Status.Rotation.Step = v1alpha1.StepDistributing
		return
	}
	d.OnEvidence = true
	d.replaceIssuer()
}

// split reports whether somebody has installed an issuer that not every pod trusts, so that calls may be failing.
func (d *decider) split() bool {
	return d.Keyring.Reason == v1alpha1.RotationDrift &&
		slices.ContainsFunc(d.Pods, func(p Pod) bool { return !p.ReadsBundle && !p.Anchors.Has(d.Keyring.Previous.Certificate()) })
}

// repairDeadline keeps a split mesh from waiting for a maintenance window.
func (d *decider) repairDeadline() time.Time {
	if d.split() {
		return d.Now.Add(d.propagation())
	}
	return time.Time{}
}

func (d *decider) replaceIssuer() {
	d.Write = &Write{Kind: MakeIssuer, Event: "IssuerSwitched", Message: "Installed an issuer under the new anchor " + describe(d.Keyring.newest())}
}

func (d *decider) renewLeaves() {
	k, rotation := d.Keyring, d.Status.Rotation
	since := rotation.LeavesSince.Time
	gone := since.Add(d.propagation() + d.LeafLifetime)
	oldLeaf := func(p Pod) bool { return d.Now.Before(gone) && d.predates(p, since) }
	pending := d.pods(oldLeaf)
	switch {
	case len(pending) == 0:
		k.Stage, d.OnEvidence = v1alpha1.StepDropping, true
		d.store(k, "LeavesRenewed", "No proxy has a certificate of the old issuer")
	case d.Mesh.Spec.Rotation.Leaves == v1alpha1.LeavesRestart:
		d.await("may have a certificate of the old issuer", since, time.Time{}, oldLeaf)
	default:
		// A pod that came late with the old bundle can make no call.
		d.Restart = Restart{Goal: d.goal(), Deadline: d.repairDeadline(), Pods: d.pods(func(p Pod) bool { return !p.ReadsBundle && d.behind(p) })}
		rotation.PendingPods, rotation.Waiting = int32(len(pending)), "the certificates of the old issuer last until "+date(gone)
	}
}

// restore brings a mesh that is down onto the new anchor. The issuer comes first: no pod could start without it.
func (d *decider) restore() {
	if !d.switched {
		d.replaceIssuer()
		return
	}
	since := d.lastChange()
	stale := func(p Pod) bool { return d.behind(p) || inControlPlane(p) && d.predates(p, since) }
	if d.await("do not trust the new anchor yet", since, d.Now, stale) {
		k := d.Keyring
		k.Stage = v1alpha1.StepDropping
		d.store(k, "Recovered", "Every pod trusts the new anchor "+describe(k.newest()))
	}
}

func (d *decider) drop() {
	k := d.Keyring
	// An issuer of the old anchor was put back, and the next identity pod would not start.
	if !d.switched {
		d.replaceIssuer()
		return
	}
	stale := func(p Pod) bool { return d.behind(p) || k.Previous.Exists() && p.Anchors.Has(k.Previous.Certificate()) }
	if d.await("still trust the old anchor", d.Status.Bundle.Since.Time, time.Time{}, stale) {
		d.store(Keyring{Current: k.Current, Request: k.Request}, "RotationFinished", "No pod trusts the old anchor; the mesh runs under "+describe(k.newest()))
	}
}

// await reports whether no pod is stale. If some are, it has them restarted once the change made at since has
// propagated, and the control plane first: only a new injector is sure to hand out the new bundle.
func (d *decider) await(fault string, since, deadline time.Time, stale func(Pod) bool) bool {
	rotation, pending := d.Status.Rotation, d.pods(stale)
	rotation.PendingPods = int32(len(pending))
	// Until then, even a pod that is yet to be made may miss the change.
	if propagated := since.Add(d.propagation()); d.Now.Before(propagated) {
		rotation.Waiting, d.Soon = "the last change may not reach every node before "+date(propagated), true
		return false
	}
	if len(pending) == 0 {
		d.OnEvidence = true
		return true
	}
	rotation.Waiting = fmt.Sprintf("%d of %d pods %s", len(pending), len(d.Pods), fault)
	if slices.ContainsFunc(pending, inControlPlane) {
		pending = slices.DeleteFunc(pending, func(p Pod) bool { return !inControlPlane(p) })
	}
	d.Restart = Restart{Pods: pending, Goal: d.goal(), Deadline: deadline}
	return false
}

// lastChange is when the present bundle and an issuer of the new anchor were first seen together.
func (d *decider) lastChange() time.Time {
	return slices.MaxFunc([]time.Time{d.Status.Bundle.Since.Time, d.Status.Rotation.IssuerSince.Time}, time.Time.Compare)
}

func (d *decider) goal() string {
	return fmt.Sprintf("%s %.16s", d.Status.Rotation.Step, d.Status.Rotation.To)
}

// behind reports whether a pod may not trust the newest anchor.
func (d *decider) behind(p Pod) bool {
	if (p.ReadsBundle || inControlPlane(p)) && d.predates(p, d.Status.Bundle.Since.Time) {
		return true
	}
	return !p.ReadsBundle && !p.Anchors.Has(d.Keyring.newest())
}

// predates reports whether a pod may have started without a change that was first seen at since.
func (w World) predates(p Pod, since time.Time) bool {
	return p.Created.Before(since.Add(w.propagation()))
}

func (w World) propagation() time.Duration { return w.Mesh.Spec.Rotation.Propagation.Duration }

func (w World) pods(match func(Pod) bool) []Pod {
	return slices.DeleteFunc(slices.Clone(w.Pods), func(p Pod) bool { return !match(p) })
}

func inControlPlane(p Pod) bool { return p.Component != "" }
