package hook

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/informers"
	registrationinformers "k8s.io/client-go/informers/admissionregistration/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Admit answers one request.
type Admit func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse

// endpoint answers the requests for one path on every replica, and keeps its registration's CA bundle on the leader.
type endpoint struct {
	*bundleReconciler
	path  string
	admit Admit
}

var _ webhook.AdmissionController = endpoint{}

func (e endpoint) Path() string { return e.path }

func (e endpoint) Admit(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	return e.admit(ctx, request)
}

// Validating returns the controller that serves /validate.
func Validating(ctx context.Context, admit Admit) *controller.Impl {
	options := ctx.Value(optionsKey{}).(*Options)
	watch := registrations(ctx, options.Validation).ValidatingWebhookConfigurations()
	bundles := newBundleReconciler(ctx, options.Validation, registration[*registrationv1.ValidatingWebhookConfiguration]{
		get:    watch.Lister().Get,
		update: kubeclient.Get(ctx).AdmissionregistrationV1().ValidatingWebhookConfigurations().Update,
		clients: func(configuration *registrationv1.ValidatingWebhookConfiguration) (clients []*registrationv1.WebhookClientConfig) {
			for i := range configuration.Webhooks {
				clients = append(clients, &configuration.Webhooks[i].ClientConfig)
			}
			return clients
		},
	}.fill)
	sharedmain.FromContext(ctx).AddReadyCheck("certificate", func() error {
		_, err := bundles.authority()
		return err
	})
	return endpoint{bundles, "/validate", admit}.start(ctx, "validation", watch.Informer())
}

// Defaulting returns the controller that serves /default.
func Defaulting(ctx context.Context, admit Admit) *controller.Impl {
	options := ctx.Value(optionsKey{}).(*Options)
	watch := registrations(ctx, options.Defaulting).MutatingWebhookConfigurations()
	bundles := newBundleReconciler(ctx, options.Defaulting, registration[*registrationv1.MutatingWebhookConfiguration]{
		get:    watch.Lister().Get,
		update: kubeclient.Get(ctx).AdmissionregistrationV1().MutatingWebhookConfigurations().Update,
		clients: func(configuration *registrationv1.MutatingWebhookConfiguration) (clients []*registrationv1.WebhookClientConfig) {
			for i := range configuration.Webhooks {
				clients = append(clients, &configuration.Webhooks[i].ClientConfig)
			}
			return clients
		},
	}.fill)
	return endpoint{bundles, "/default", admit}.start(ctx, "defaulting", watch.Informer())
}

// registrations returns informers for the one registration of each kind that the webhook may read.
func registrations(ctx context.Context, name string) registrationinformers.Interface {
	return informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0, informers.WithTweakListOptions(feed.Named(name))).
		Admissionregistration().V1()
}
