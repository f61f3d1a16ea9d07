package v1alpha1

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const year = 365 * 24 * time.Hour

// SetDefaults fills in what the fields' comments promise. It implements apis.Defaultable.
func (m *Mesh) SetDefaults(context.Context) {
	s := &m.Spec
	s.Namespace = cmp.Or(s.Namespace, "linkerd")
	// RenewBefore stays unset, so that it follows each certificate's own lifetime.
	s.Anchor.Lifetime = cmp.Or(s.Anchor.Lifetime, &metav1.Duration{Duration: 3 * year})
	s.Issuer.Lifetime = cmp.Or(s.Issuer.Lifetime, &metav1.Duration{Duration: year})
	s.Webhooks.Lifetime = cmp.Or(s.Webhooks.Lifetime, &metav1.Duration{Duration: year})
	s.Rotation.Leaves = cmp.Or(s.Rotation.Leaves, LeavesWait)
	s.Rotation.Propagation = cmp.Or(s.Rotation.Propagation, &metav1.Duration{Duration: 2 * time.Minute})
	if s.CertManager != nil && s.CertManager.IssuerRef != nil {
		ref := s.CertManager.IssuerRef
		ref.Kind, ref.Group = cmp.Or(ref.Kind, "Issuer"), cmp.Or(ref.Group, "cert-manager.io")
	}
}
