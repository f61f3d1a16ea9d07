package v1alpha1

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/apis"
)

var (
	_ apis.Defaultable = (*Mesh)(nil)
	_ apis.Validatable = (*Mesh)(nil)
)

const (
	longestRotationRequest = 253
	// A renewal waits twice for a change to propagate, and restarts pods besides.
	propagationsPerRenewal = 3
)

// Validate reports every fault that a Mesh with its defaults shows by itself.
func (m *Mesh) Validate(ctx context.Context) (errs *apis.FieldError) {
	s := &m.Spec
	if len(validation.IsDNS1123Label(s.Namespace)) > 0 {
		errs = apis.ErrInvalidValue(s.Namespace, "namespace", "write the name of the control plane's namespace")
	}
	// cert-manager refuses to issue anything shorter.
	shortest := time.Minute
	if s.CertManager != nil {
		shortest = time.Hour
		if ref := s.CertManager.IssuerRef; ref != nil && len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
			errs = errs.Also(apis.ErrInvalidValue(ref.Name, "certManager.issuerRef.name", "write the name of an issuer"))
		}
	}
	if leaves := s.Rotation.Leaves; leaves != LeavesWait && leaves != LeavesRestart {
		errs = errs.Also(apis.ErrInvalidValue(leaves, "rotation.leaves", "write Wait or Restart"))
	}
	errs = errs.Also(
		s.Anchor.validate(shortest, s.Rotation).ViaField("anchor"),
		s.Issuer.validate(shortest, s.Rotation).ViaField("issuer"),
		s.Webhooks.validate(shortest, s.Rotation).ViaField("webhooks"),
		durationWithin(s.Rotation.Propagation, time.Second, time.Hour, "rotation.propagation"),
		s.Restarts.Validate(ctx).ViaField("restarts"),
		s.ControlPlane.Validate(ctx).ViaField("controlPlane"),
		s.Edge.Validate(ctx).ViaField("edge"),
	).ViaField("spec")

	if len(m.Annotations[RotateAnnotation]) > longestRotationRequest {
		errs = errs.Also(apis.ErrGeneric(fmt.Sprintf("it is longer than %d bytes", longestRotationRequest), apis.CurrentField).
			ViaFieldKey("annotations", RotateAnnotation).ViaField("metadata"))
	}
	return errs
}

func (v Validity) validate(shortest time.Duration, rotation RotationPolicy) *apis.FieldError {
	if err := durationWithin(v.Lifetime, shortest, 99999*time.Hour, "lifetime"); err != nil || v.Lifetime == nil {
		return err
	}
	if err := durationWithin(v.RenewBefore, time.Second, v.Lifetime.Duration/3*2, "renewBefore"); err != nil || rotation.Propagation == nil {
		return err
	}
	const tooLate = "the certificate would expire before its renewal could end; write at least %v, or lower spec.rotation.propagation"
	switch least := propagationsPerRenewal * min(rotation.Propagation.Duration, time.Hour); {
	case v.RenewBefore != nil && v.RenewBefore.Duration < least:
		return apis.ErrInvalidValue(v.RenewBefore.Duration, "renewBefore", fmt.Sprintf(tooLate, least))
	case v.RenewBefore == nil && v.Lifetime.Duration/3 < least:
		return apis.ErrInvalidValue(v.Lifetime.Duration, "lifetime", fmt.Sprintf(tooLate, 3*least))
	}
	return nil
}

func durationWithin(d *metav1.Duration, least, most time.Duration, field string) *apis.FieldError {
	if d == nil || least <= d.Duration && d.Duration <= most {
		return nil
	}
	return apis.ErrInvalidValue(d.Duration, field, fmt.Sprintf("write from %v to %v", least, most))
}
