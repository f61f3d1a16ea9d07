package hub

import (
	"context"

	"knative.dev/pkg/apis"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/hubenv"
	"lintel.dev/lintel/pkg/internal/hook"
	"lintel.dev/lintel/pkg/reconciler/bundle"
)

// NewDefaultingController needs Options among the program's options, and knative's certificates.NewController beside it.
func NewDefaultingController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	settings := hubenv.Get(ctx).Settings
	return hook.Defaulting(ctx, hook.ByKind(map[string]hook.Admit{
		"Site": hook.Default(func(_ context.Context, site *v1alpha1.Site) {
			site.SetDefaultsTo(settings.Credential, settings.CredentialLifetime)
		}),
	}))
}

// NewValidationController has the same needs.
func NewValidationController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	return hook.Validating(ctx, hook.ByKind(map[string]hook.Admit{
		"Site":   hook.Validate(func(ctx context.Context, site *v1alpha1.Site) *apis.FieldError { return site.Validate(ctx) }),
		"Bundle": hook.Validate(bundle.Validator(ctx)),
	}))
}
