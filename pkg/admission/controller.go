package admission

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	secretinformer "knative.dev/pkg/injection/clients/namespacedkube/informers/core/v1/secret"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	o11yconfigmap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/review"
	"lintel.dev/lintel/pkg/sharedmain"
)

const queueName = "validation"

// validator answers admission requests on every replica, and keeps the CA bundle on the leader.
type validator struct {
	*review.Reviewer
	*bundleReconciler
}

var (
	_ webhook.AdmissionController = validator{}
	_ reconciler.LeaderAware      = validator{}
)

// Path implements webhook.AdmissionController.
func (validator) Path() string { return "/validate" }

// NewController needs Options among the program's options, and knative's certificates.NewController beside it.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	options := ctx.Value(optionsKey{}).(*Options)
	process := sharedmain.FromContext(ctx)
	client := kubeclient.Get(ctx)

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

	key := types.NamespacedName{Name: options.configuration}
	secrets := secretinformer.Get(ctx)
	configurations := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTweakListOptions(feed.Named(key.Name))).
		Admissionregistration().V1().ValidatingWebhookConfigurations()
	bundles := &bundleReconciler{
		key: key, client: client, configurations: configurations.Lister(),
		secret: func() (*corev1.Secret, error) {
			return secrets.Lister().Secrets(system.Namespace()).Get(options.secret)
		},
	}
	bundles.PromoteFunc = func(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
		enqueue(bucket, key)
		return nil
	}
	process.AddReadyCheck("certificate", func() error {
		_, err := bundles.authority()
		return err
	})

	impl := controller.NewContext(ctx, validator{reviewer, bundles},
		controller.ControllerOptions{WorkQueueName: queueName, Logger: logging.FromContext(ctx).Named(queueName)})
	_, secretErr := secrets.Informer().AddEventHandler(controller.HandleAll(impl.EnqueueSentinel(key)))
	_, configurationErr := configurations.Informer().AddEventHandler(controller.HandleAll(impl.EnqueueSentinel(key)))
	if err := errors.Join(secretErr, configurationErr); err != nil {
		process.Fail(err)
	}
	run(process, configurations.Informer())
	return impl
}

func errorOf[T any](parse func(*corev1.ConfigMap) (T, error)) review.Parser {
	return func(configMap *corev1.ConfigMap) error {
		_, err := parse(configMap)
		return err
	}
}
