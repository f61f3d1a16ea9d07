package bundle

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	siteinformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/site"
	"lintel.dev/lintel/pkg/internal/fleet/content"
)

// Validator returns the webhook's check of a Bundle. It passes what an update
// leaves as it was, so that a Bundle can always be paused, rolled back or deleted.
func Validator(ctx context.Context) func(context.Context, *v1alpha1.Bundle) *apis.FieldError {
	lister := siteinformer.Get(ctx).Lister()
	return func(ctx context.Context, bundle *v1alpha1.Bundle) *apis.FieldError {
		if old, _ := apis.GetBaseline(ctx).(*v1alpha1.Bundle); old != nil && equality.Semantic.DeepEqual(old.Spec.Content, bundle.Spec.Content) {
			if equality.Semantic.DeepEqual(old.Spec.Rollout, bundle.Spec.Rollout) {
				return nil
			}
			return bundle.Validate(ctx)
		}
		sites, _ := lister.List(labels.Everything()) // A cache does not fail.
		return content.Review(ctx, bundle, sites)
	}
}
