package rotation

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
)

// RenewAt is when a certificate is due. One that is shorter than the spec expects still gets a third of its life.
func RenewAt(certificate *x509.Certificate, validity v1alpha1.Validity) time.Time {
	third := certificate.NotAfter.Sub(certificate.NotBefore) / 3
	if validity.RenewBefore == nil {
		return certificate.NotAfter.Add(-third)
	}
	return certificate.NotAfter.Add(-min(validity.RenewBefore.Duration, 2*third))
}

// observe records in the status what the objects hold, and since when.
func (d *decider) observe() {
	s, current := d.Status, d.Keyring.Current
	s.MeshedPods, s.Anchor = int32(len(d.Pods)), nil
	if current.Exists() {
		s.LastRequest = d.Keyring.Request
		s.Anchor = new(summarize(current.Certificate(), RenewAt(current.Certificate(), d.Mesh.Spec.Anchor)))
	}
	d.observeBundle()
	d.observeIssuer()
	d.observeRotation()
}

func (d *decider) observeBundle() {
	old := d.Status.Bundle
	if d.Status.Bundle = nil; len(d.Bundle) == 0 {
		return
	}
	bundle := &v1alpha1.BundleStatus{Since: stamp(d.Now)}
	for _, anchor := range d.Bundle {
		bundle.Anchors = append(bundle.Anchors, summarize(anchor, time.Time{}))
	}
	if old != nil && slices.EqualFunc(old.Anchors, bundle.Anchors, func(a, b v1alpha1.CertificateStatus) bool { return a.Fingerprint == b.Fingerprint }) {
		bundle.Since = old.Since
	}
	d.Status.Bundle = bundle
}

func (d *decider) observeIssuer() {
	old := d.Status.Issuer
	// The last one stays in view, since the identity service still signs with it.
	if !d.Issuer.Exists() {
		return
	}
	issuer := &v1alpha1.IssuerStatus{CertificateStatus: summarize(d.Issuer.Certificate(), d.issuerRenewal())}
	issuer.NotAfter = metav1.NewTime(d.Issuer.Chain.FirstToExpire().NotAfter)
	switch {
	case old == nil:
	case old.Fingerprint == issuer.Fingerprint:
		issuer.Awaited = old.Awaited
	case old.Awaited != nil:
		issuer.Awaited = &v1alpha1.AwaitedIssuer{Since: stamp(d.Now), Deadline: old.Awaited.Deadline}
	default:
		issuer.Awaited = &v1alpha1.AwaitedIssuer{Since: stamp(d.Now), Deadline: old.NotAfter}
	}
	d.Status.Issuer = issuer
}

func (d *decider) observeRotation() {
	k, old := d.Keyring, d.Status.Rotation
	if k.Stage == "" {
		if d.Status.Rotation = nil; old != nil && d.Status.Anchor != nil && d.Status.Anchor.Fingerprint == old.To {
			d.Status.LastRotation = new(stamp(d.Now))
		}
		return
	}
	rotation := &v1alpha1.RotationStatus{Reason: k.Reason, Step: k.Stage, To: pki.Fingerprint(k.newest()), StartedAt: stamp(d.Now)}
	if old != nil && old.To == rotation.To {
		rotation.StartedAt, rotation.IssuerSince, rotation.LeavesSince = old.StartedAt, old.IssuerSince, old.LeavesSince
	}
	switch {
	case !d.switched || k.Next.Exists():
		rotation.IssuerSince, rotation.LeavesSince = nil, nil
	case rotation.IssuerSince == nil:
		rotation.IssuerSince = new(stamp(d.Now))
	case k.Stage == v1alpha1.StepSwitching && rotation.LeavesSince != nil:
		rotation.Step = v1alpha1.StepRenewingLeaves
	}
	d.Status.Rotation = rotation
}

// dateStep comes last, since the rules may narrow the step.
func (d *decider) dateStep() {
	rotation, old := d.Status.Rotation, d.Mesh.Status.Rotation
	switch {
	case rotation == nil:
	case old != nil && old.To == rotation.To && old.Step == rotation.Step:
		rotation.StepSince = old.StepSince
	default:
		rotation.StepSince = stamp(d.Now)
	}
}

func summarize(certificate *x509.Certificate, renewAt time.Time) v1alpha1.CertificateStatus {
	status := v1alpha1.CertificateStatus{
		Subject: certificate.Subject.CommonName, Fingerprint: pki.Fingerprint(certificate), NotAfter: metav1.NewTime(certificate.NotAfter),
	}
	if !renewAt.IsZero() {
		status.RenewAt = new(stamp(renewAt))
	}
	return status
}

// stamp rounds up, where the API would cut off the fraction and date a change before it was made.
func stamp(moment time.Time) metav1.Time {
	return metav1.NewTime(moment.Add(time.Second - 1).Truncate(time.Second).UTC())
}

func date(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }

func describe(certificates ...*x509.Certificate) string {
	var names []string
	for _, c := range certificates {
		names = append(names, fmt.Sprintf("%.12s (until %s)", pki.Fingerprint(c), date(c.NotAfter)))
	}
	return strings.Join(names, ", ")
}
