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

const longestRotationRequest = 253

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
		s.Anchor.validate(shortest).ViaField("anchor"),
		s.Issuer.validate(shortest).ViaField("issuer"),
		s.Webhooks.validate(shortest).ViaField("webhooks"),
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

func (v Validity) validate(shortest time.Duration) *apis.FieldError {
	if err := durationWithin(v.Lifetime, shortest, 99999*time.Hour, "lifetime"); err != nil || v.Lifetime == nil {
		return err
	}
	return durationWithin(v.RenewBefore, time.Second, v.Lifetime.Duration/3*2, "renewBefore")
}

func durationWithin(d *metav1.Duration, least, most time.Duration, field string) *apis.FieldError {
	if d == nil || least <= d.Duration && d.Duration <= most {
		return nil
	}
	return apis.ErrInvalidValue(d.Duration, field, fmt.Sprintf("write from %v to %v", least, most))
}
