package admission

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	registrationinformers "k8s.io/client-go/informers/admissionregistration/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	o11yconfigmap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/review"
	"lintel.dev/lintel/pkg/sharedmain"
)

// endpoint answers the requests for one path on every replica, and keeps its registration's CA bundle on the leader.
type endpoint struct {
	*bundleReconciler
	path  string
	admit func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse
}

var _ webhook.AdmissionController = endpoint{}

func (e endpoint) Path() string { return e.path }

func (e endpoint) Admit(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	return e.admit(ctx, request)
}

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

	watch := registrations(ctx, options.validation).ValidatingWebhookConfigurations()
	bundles := newBundleReconciler(ctx, options.validation, registration[*registrationv1.ValidatingWebhookConfiguration]{
		get:    watch.Lister().Get,
		update: kubeclient.Get(ctx).AdmissionregistrationV1().ValidatingWebhookConfigurations().Update,
		clients: func(configuration *registrationv1.ValidatingWebhookConfiguration) (clients []*registrationv1.WebhookClientConfig) {
			for i := range configuration.Webhooks {
				clients = append(clients, &configuration.Webhooks[i].ClientConfig)
			}
			return clients
		},
	}.fill)
	process.AddReadyCheck("certificate", func() error {
		_, err := bundles.authority()
		return err
	})
	return endpoint{bundles, "/validate", reviewer.Admit}.start(ctx, "validation", watch.Informer())
}

// NewDefaultingController has the same needs.
func NewDefaultingController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	options := ctx.Value(optionsKey{}).(*Options)
	watch := registrations(ctx, options.defaulting).MutatingWebhookConfigurations()
	bundles := newBundleReconciler(ctx, options.defaulting, registration[*registrationv1.MutatingWebhookConfiguration]{
		get:    watch.Lister().Get,
		update: kubeclient.Get(ctx).AdmissionregistrationV1().MutatingWebhookConfigurations().Update,
		clients: func(configuration *registrationv1.MutatingWebhookConfiguration) (clients []*registrationv1.WebhookClientConfig) {
			for i := range configuration.Webhooks {
				clients = append(clients, &configuration.Webhooks[i].ClientConfig)
			}
			return clients
		},
	}.fill)
	return endpoint{bundles, "/default", review.Default}.start(ctx, "defaulting", watch.Informer())
}

// registrations returns informers for the one registration of each kind that the webhook may read.
func registrations(ctx context.Context, name string) registrationinformers.Interface {
	return informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0, informers.WithTweakListOptions(feed.Named(name))).
		Admissionregistration().V1()
}

func errorOf[T any](parse func(*corev1.ConfigMap) (T, error)) review.Parser {
	return func(configMap *corev1.ConfigMap) error {
		_, err := parse(configMap)
		return err
	}
}
