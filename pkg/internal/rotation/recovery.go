package rotation

import (
	"cmp"
	"fmt"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

// EventRecovery is the one event of a write that tells of an outage.
const EventRecovery = "RecoveryStarted"

// recover gives up the overlap once no certificate of the old anchor is left to protect.
func (d *decider) recover() {
	k := d.Keyring
	switch {
	case k.Stage == v1alpha1.StepSwitching:
		d.recoverSwitch()
	case d.canSign():
	case d.inDate(k.Current) && !d.Issuer.Exists():
		d.recoverOnRequest()
	case !d.inDate(k.Current) || !d.inDate(d.Issuer):
		d.startRecovery()
	}
}

func (d *decider) inDate(pair pki.Pair) bool {
	return pair.Exists() && !pki.Expired(pair.Chain.FirstToExpire(), d.Now)
}

// recoverOnRequest leaves the choice to a person, since calls still succeed and a backup would keep it so.
func (d *decider) recoverOnRequest() {
	if d.requested() {
		d.startRecovery()
		return
	}
	d.fail("KeysLost", "Secret %s is missing, and so is the anchor's key; restore the Secret, or accept an outage and run `lintel trust rotate --force`",
		linkerd.IssuerSecret)
}

func (d *decider) startRecovery() {
	k := d.Keyring
	next := Keyring{Previous: k.Current, Stage: v1alpha1.StepRecovering, Reason: v1alpha1.RotationRecovery, Request: cmp.Or(d.request(), k.Request)}
	switch {
	case d.Issuer.Exists() && !d.switched: // An earlier recovery never got as far as its issuer.
		next.Previous = k.Previous
	case !k.Current.Exists() && len(d.Bundle) == 1: // Among several, nothing tells ours from those of others.
		next.Previous = pki.Keyless(d.Bundle[0])
	}
	d.Write = &Write{Kind: MakeAnchor, Keyring: next, Event: EventRecovery, Message: "No certificate can be issued under the old anchor; replacing it at once"}
	// Some pods may trust this one already.
	if d.inDate(k.Next) {
		d.Write.Kind, d.Write.Keyring.Current = StoreKeyring, k.Next
	}
}

// recoverSwitch handles an expiry in the midst of a rotation that stood still.
func (d *decider) recoverSwitch() {
	k := d.Keyring
	oldServes := d.inDate(k.Previous) && (d.switched || !d.Issuer.Exists() || d.inDate(d.Issuer))
	switch {
	case !d.canSign() && oldServes && !d.switched:
		k.Previous, k.Current, k.Next, k.Stage = pki.Pair{}, k.Previous, k.Current, v1alpha1.StepDistributing
		d.store(k, "RotationStarted", fmt.Sprintf("Starting again, since the new anchor %s has expired", describe(k.newest())))
	case !d.canSign(), !oldServes && d.Status.Rotation.LeavesSince == nil:
		k.Stage, k.Reason = v1alpha1.StepRecovering, v1alpha1.RotationRecovery
		d.store(k, EventRecovery, "A certificate expired before the issuer was switched; finishing at once")
	}
}
