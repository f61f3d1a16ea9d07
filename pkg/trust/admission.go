package trust

import (
	"context"

	"knative.dev/pkg/apis"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/hook"
)

// NewDefaultingController needs Options, and knative's certificates.NewController beside it.
func NewDefaultingController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	return hook.Defaulting(ctx, hook.ByKind(map[string]hook.Admit{
		"Mesh":              defaulter[v1alpha1.Mesh](),
		"WorkloadInjection": defaulter[v1alpha1.WorkloadInjection](),
	}))
}

// NewValidationController has the same needs.
func NewValidationController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	return hook.Validating(ctx, hook.ByKind(map[string]hook.Admit{
		"Mesh":              validator[v1alpha1.Mesh](),
		"WorkloadInjection": validator[v1alpha1.WorkloadInjection](),
	}))
}

type resource[T any] interface {
	*T
	apis.Defaultable
	apis.Validatable
}

func defaulter[T any, R resource[T]]() hook.Admit {
	return hook.Default(func(ctx context.Context, object *T) { R(object).SetDefaults(ctx) })
}

// validator applies the defaults again, since the defaulting webhook fails open.
func validator[T any, R resource[T]]() hook.Admit {
	return hook.Validate(func(ctx context.Context, object *T) *apis.FieldError {
		R(object).SetDefaults(ctx)
		return R(object).Validate(ctx)
	})
}
