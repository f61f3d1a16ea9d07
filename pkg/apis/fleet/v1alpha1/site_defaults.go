package v1alpha1

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The bounds of a credential's lifetime. Kubernetes issues nothing shorter than the first.
const (
	MinCredentialLifetime     = 10 * time.Minute
	DefaultCredentialLifetime = 30 * 24 * time.Hour
	MaxCredentialLifetime     = 365 * 24 * time.Hour
)

// SetDefaultsTo fills in what the spec leaves open with the hub's choices.
func (s *Site) SetDefaultsTo(kind CredentialKind, lifetime time.Duration) {
	s.Spec.Credential = cmp.Or(s.Spec.Credential, kind)
	s.Spec.CredentialLifetime = cmp.Or(s.Spec.CredentialLifetime, &metav1.Duration{Duration: lifetime})
}

// CredentialLifetime is the spec's, also if the webhook has not seen it.
func (s *Site) CredentialLifetime() time.Duration {
	if s.Spec.CredentialLifetime == nil {
		return DefaultCredentialLifetime
	}
	return s.Spec.CredentialLifetime.Duration
}
