package rotation

import (
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

// decider makes one decision.
type decider struct {
	World
	Decision

	// switched says that the issuer chains to the current anchor.
	switched bool
}

// Decide returns the next thing to do about the anchors, the bundle and the issuer.
func Decide(world World) Decision {
	d := &decider{World: world, switched: world.Issuer.Chain.ChainsTo(world.Keyring.Current.Certificate())}
	d.Status = world.Mesh.Status.DeepCopy()
	d.observe()
	// The first rule that writes or finds a fault ends the decision.
	for _, rule := range []func(){d.found, d.checkClock, d.checkIssuer, d.publish, d.recover, d.renewIssuer, d.begin, d.advance, d.reloadIssuer} {
		if rule(); d.Write != nil || d.Fault != nil {
			d.Restart = Restart{}
			break
		}
	}
	d.dateStep()
	return d.Decision
}

func (d *decider) store(keyring Keyring, event, message string) {
	d.Write = &Write{Kind: StoreKeyring, Keyring: keyring, Event: event, Message: message}
}

func (d *decider) fail(reason, format string, args ...any) {
	d.Fault = &Fault{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (d *decider) request() string { return d.Mesh.Annotations[v1alpha1.RotateAnnotation] }

func (d *decider) requested() bool { return d.request() != "" && d.request() != d.Status.LastRequest }

// found makes the keyring: of a new anchor, or of the one that a running mesh has.
func (d *decider) found() {
	if d.Keyring.Current.Exists() {
		return
	}
	running := slices.ContainsFunc(d.Pods, func(p Pod) bool { return len(p.Anchors) > 0 })
	switch {
	case d.Issuer.Exists():
		if anchor := d.issuersAnchor(); anchor != nil {
			d.adopt(anchor)
		}
	case !running:
		d.Write = &Write{Kind: MakeAnchor, Keyring: Keyring{Request: d.request()}, Event: "AnchorCreated", Message: "Made the first trust anchor"}
	default:
		d.recoverOnRequest()
	}
}

func (d *decider) adopt(anchor *x509.Certificate) {
	d.store(Keyring{Current: pki.Keyless(anchor), Request: d.Status.LastRequest}, "Adopted",
		fmt.Sprintf("Adopted the trust anchor %s, without its key", describe(anchor)))
}

// issuersAnchor returns the published anchor that the issuer chains to. An anchor that was
// extended with the same key may be there twice, and then the later one counts.
func (d *decider) issuersAnchor() (anchor *x509.Certificate) {
	for _, c := range d.Bundle {
		if d.Issuer.Chain.ChainsTo(c) && (anchor == nil || c.NotAfter.After(anchor.NotAfter)) {
			anchor = c
		}
	}
	if anchor == nil {
		d.fail("UnknownIssuer", "Secret %s chains to no anchor in ConfigMap %s; restore the one that is wrong, or delete the Secret",
			linkerd.IssuerSecret, linkerd.TrustRootsConfigMap)
	}
	return anchor
}

// checkClock holds everything on a machine that woke up in the past, where new certificates would be born expired.
func (d *decider) checkClock() {
	for _, c := range slices.Concat(d.Keyring.Current.Chain, d.Keyring.Next.Chain, d.Issuer.Chain) {
		if d.Now.Before(c.NotBefore) {
			d.fail("NotYetValid", "certificate %s is not valid before %s; check the clocks", describe(c), date(c.NotBefore))
		}
	}
}

// checkIssuer deals with an issuer that came from elsewhere, as from an upgrade with old Helm values.
func (d *decider) checkIssuer() {
	k := d.Keyring
	if !d.Issuer.Exists() || d.switched || d.Issuer.Chain.ChainsTo(k.Previous.Certificate()) {
		return
	}
	if k.Stage != "" {
		d.fail("UnknownIssuer", "Secret %s chains to neither anchor of this rotation; restore it, or delete it", linkerd.IssuerSecret)
		return
	}
	switch anchor := d.issuersAnchor(); {
	case anchor == nil:
	case d.canSign():
		k.Previous, k.Stage, k.Reason = pki.Keyless(anchor), v1alpha1.StepSwitching, v1alpha1.RotationDrift
		d.store(k, "RotationStarted", fmt.Sprintf("The issuer is of the anchor %s; moving the mesh to %s", describe(anchor), describe(k.newest())))
	default:
		d.adopt(anchor)
	}
}

func (d *decider) canSign() bool {
	return d.Keyring.Current.HasKey() && !pki.Expired(d.Keyring.Current.Certificate(), d.Now)
}

// publish makes the bundle follow the keyring. Anchors that others put there, as for another cluster, stay while they are valid.
func (d *decider) publish() {
	k := d.Keyring
	bundle, wanted := slices.Clone(d.Bundle), pki.Certificates{k.Current.Certificate()}
	switch {
	case k.Next.Exists():
		wanted = append(wanted, k.Next.Certificate())
	case k.Stage == v1alpha1.StepSwitching:
		wanted = append(wanted, k.Previous.Certificate())
	case k.Previous.Exists():
		bundle = slices.DeleteFunc(bundle, k.Previous.Certificate().Equal)
	}
	for _, anchor := range wanted {
		if !bundle.Has(anchor) {
			bundle = append(bundle, anchor)
		}
	}
	if slices.Equal(bundle, d.Bundle) {
		return
	}
	bundle = slices.DeleteFunc(bundle, func(c *x509.Certificate) bool { return pki.Expired(c, d.Now) && !wanted.Has(c) })
	d.Write = &Write{Kind: PublishBundle, Bundle: bundle, Event: "BundlePublished", Message: "Published the anchors " + describe(bundle...)}
}

// renewIssuer needs no restart, since every pod trusts the anchor already.
func (d *decider) renewIssuer() {
	switch renewAt := d.issuerRenewal(); {
	case !d.canSign():
	case !d.Issuer.Exists():
		d.Write = &Write{Kind: MakeIssuer, Event: "IssuerCreated", Message: "Made an issuer under the anchor " + describe(d.Keyring.Current.Certificate())}
	case d.switched && !renewAt.IsZero() && !d.Now.Before(renewAt):
		d.Write = &Write{Kind: MakeIssuer, Event: "IssuerRenewed", Message: "Renewed the issuer " + describe(d.Issuer.Certificate())}
	}
}

// issuerRenewal is zero for an issuer that lasts as long as its anchor, since no other could last longer.
func (d *decider) issuerRenewal() time.Time {
	first := d.Issuer.Chain.FirstToExpire()
	if first == nil || !d.switched || !first.NotAfter.Before(d.Keyring.Current.Certificate().NotAfter) {
		return time.Time{}
	}
	return RenewAt(first, d.Mesh.Spec.Issuer)
}

// begin starts a rotation. The last step of the one before need not have ended: its restarts are made by this one too.
func (d *decider) begin() {
	k := d.Keyring
	if k.Next.Exists() && pki.Expired(k.Next.Certificate(), d.Now) {
		d.Write = &Write{Kind: MakeAnchor, Keyring: k, Event: "AnchorCreated", Message: "Replaced the new anchor, which expired before it came into use"}
		return
	}
	// An issuer of the previous anchor must go before that anchor is forgotten.
	if k.Stage != "" && (k.Stage != v1alpha1.StepDropping || !d.switched) {
		return
	}
	next := Keyring{Current: k.Current, Stage: v1alpha1.StepDistributing, Request: d.request()}
	switch issuerDue := d.issuerRenewal(); {
	case !d.Now.Before(RenewAt(k.Current.Certificate(), d.Mesh.Spec.Anchor)):
		next.Reason = v1alpha1.RotationAnchorDue
	case !k.Current.HasKey() && !issuerDue.IsZero() && !d.Now.Before(issuerDue):
		next.Reason = v1alpha1.RotationIssuerDue
	case d.requested():
		next.Reason = v1alpha1.RotationRequested
	default:
		return
	}
	d.Write = &Write{Kind: MakeAnchor, Keyring: next, Event: "RotationStarted",
		Message: fmt.Sprintf("Replacing the anchor %s: %s", describe(k.Current.Certificate()), next.Reason)}
}

// reloadIssuer restarts an identity service that has not said that it loaded a renewed issuer.
func (d *decider) reloadIssuer() {
	issuer := d.Status.Issuer
	if issuer == nil || issuer.Awaited == nil {
		return
	}
	since := issuer.Awaited.Since.Time
	stale := d.pods(func(p Pod) bool { return p.Component == linkerd.Identity && d.predates(p, since) })
	reload := Restart{Pods: stale, Goal: "issuer " + issuer.Fingerprint, Deadline: issuer.Awaited.Deadline.Time}
	switch {
	case len(stale) == 0 || !d.IssuerUpdated.Before(since.Add(-d.propagation())):
		issuer.Awaited = nil
	case !d.Now.After(since.Add(2 * d.propagation())):
	case d.Restart.InControlPlane():
		d.Restart = d.Restart.Absorb(reload)
	default:
		d.Restart = reload
	}
}
