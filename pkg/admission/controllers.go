package admission

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	o11yconfigmap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/hook"
	"lintel.dev/lintel/pkg/internal/review"
	"lintel.dev/lintel/pkg/sharedmain"
)

// NewValidationController needs Options among the program's options, and knative's certificates.NewController beside it.
func NewValidationController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	options := ctx.Value(optionsKey{}).(*Options)
	process := sharedmain.FromContext(ctx)
	cluster, err := watchCluster(ctx, options.controller.Translate)
	if err != nil {
		process.Fail(err)
		return nil
	}
	reviewer := review.New(review.Options{
		Source:    cluster.source,
		Translate: cluster.options,
		Namespace: system.Namespace(),
		Pod:       system.PodName(),
		Parsers: map[string]review.Parser{
			logging.ConfigMapName():        errorOf(sharedmain.ParseLogging),
			o11yconfigmap.Name():           errorOf(sharedmain.ParseObservability),
			leaderelection.ConfigMapName(): errorOf(sharedmain.ParseElection),
		},
	})
	process.AddGatherer(reviewer.Gatherer())
	return hook.Validating(ctx, reviewer.Admit)
}

// NewDefaultingController has the same needs.
func NewDefaultingController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	return hook.Defaulting(ctx, review.Default)
}

func errorOf[T any](parse func(*corev1.ConfigMap) (T, error)) review.Parser {
	return func(configMap *corev1.ConfigMap) error {
		_, err := parse(configMap)
		return err
	}
}
