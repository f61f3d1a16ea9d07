package v1alpha1

import (
	"context"
	"fmt"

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
