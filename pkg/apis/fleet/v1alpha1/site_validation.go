package v1alpha1

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/apis"
)

// Validate implements apis.Validatable.
func (s *Site) Validate(context.Context) *apis.FieldError {
	if len(s.Name) > MaxSiteName || len(validation.IsDNS1123Label(s.Name)) > 0 {
		return apis.ErrInvalidValue(s.Name, "metadata.name",
			fmt.Sprintf("use at most %d lower-case letters, digits and inner hyphens, since the name becomes part of a namespace's", MaxSiteName))
	}
	return nil
}

// Set makes a CredentialKind the value of a flag, in either case.
func (k *CredentialKind) Set(text string) error {
	for _, kind := range []CredentialKind{CredentialCertificate, CredentialToken} {
		if strings.EqualFold(text, string(kind)) {
			*k = kind
			return nil
		}
	}
	return fmt.Errorf("write %s or %s", CredentialCertificate, CredentialToken)
}

func (k *CredentialKind) String() string { return string(*k) }

// Type names the flag's value in help.
func (*CredentialKind) Type() string { return "kind" }
