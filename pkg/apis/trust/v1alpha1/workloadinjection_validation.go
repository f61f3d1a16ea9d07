package v1alpha1

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/internal/linkerd"
)

var (
	_ apis.Defaultable = (*WorkloadInjection)(nil)
	_ apis.Validatable = (*WorkloadInjection)(nil)
)

// Validate reports every fault that a WorkloadInjection with its defaults shows by itself.
func (w *WorkloadInjection) Validate(context.Context) (errs *apis.FieldError) {
	s := &w.Spec
	if len(validation.IsDNS1123Subdomain(s.Mesh)) > 0 {
		errs = apis.ErrInvalidValue(s.Mesh, "mesh", "write the name of a Mesh")
	}
	if len(s.Namespaces) == 0 && s.NamespaceSelector == nil {
		errs = errs.Also(&apis.FieldError{
			Message: "nothing is chosen", Paths: []string{"namespaces", "namespaceSelector"},
			Details: "name some namespaces, or write namespaceSelector: {} for all",
		})
	}
	for i, name := range s.Namespaces {
		if len(validation.IsDNS1123Label(name)) > 0 {
			errs = errs.Also(apis.ErrInvalidValue(name, apis.CurrentField, "write the name of a namespace").ViaFieldIndex("namespaces", i))
		} else if linkerd.NeverInjected(name) {
			errs = errs.Also(apis.ErrInvalidValue(name, apis.CurrentField, "Linkerd never injects this namespace; leave it out").ViaFieldIndex("namespaces", i))
		}
	}
	return errs.Also(validateSelector(s.NamespaceSelector, "namespaceSelector"), validateSelector(s.PodSelector, "podSelector")).ViaField("spec")
}

func validateSelector(selector *metav1.LabelSelector, field string) *apis.FieldError {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return &apis.FieldError{Message: "invalid selector", Paths: []string{field}, Details: err.Error()}
	}
	return nil
}
