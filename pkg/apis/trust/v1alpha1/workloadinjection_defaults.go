package v1alpha1

import (
	"cmp"
	"context"
)

// SetDefaults implements apis.Defaultable.
func (w *WorkloadInjection) SetDefaults(context.Context) {
	w.Spec.Mesh = cmp.Or(w.Spec.Mesh, "linkerd")
	w.Spec.Annotate = cmp.Or(w.Spec.Annotate, new(true))
}
