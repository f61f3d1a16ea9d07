package hook

import (
	"bytes"
	"context"
	"fmt"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	secretinformer "knative.dev/pkg/injection/clients/namespacedkube/informers/core/v1/secret"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"
	certresources "knative.dev/pkg/webhook/certificates/resources"

	"lintel.dev/lintel/pkg/sharedmain"
)

// bundleReconciler copies the webhook's authority into one registration.
// Rules, selectors and the failure policy stay the operator's.
type bundleReconciler struct {
	reconciler.LeaderAwareFuncs

	key        types.NamespacedName
	secrets    corelisters.SecretNamespaceLister
	secretName string
	fill       fillFunc
}

type fillFunc func(ctx context.Context, name string, authority []byte) error

func newBundleReconciler(ctx context.Context, name string, fill fillFunc) *bundleReconciler {
	r := &bundleReconciler{
		key:        types.NamespacedName{Name: name},
		secrets:    secretinformer.Get(ctx).Lister().Secrets(system.Namespace()),
		secretName: webhook.GetOptions(ctx).SecretName,
		fill:       fill,
	}
	r.PromoteFunc = func(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
		enqueue(bucket, r.key)
		return nil
	}
	return r
}

// start runs the informer of the endpoint's registration, and returns its controller.
func (e endpoint) start(ctx context.Context, queue string, registrations cache.SharedIndexInformer) *controller.Impl {
	process := sharedmain.FromContext(ctx)
	impl := controller.NewContext(ctx, e, controller.ControllerOptions{WorkQueueName: queue, Logger: logging.FromContext(ctx).Named(queue)})
	for _, informer := range []cache.SharedIndexInformer{secretinformer.Get(ctx).Informer(), registrations} {
		if _, err := informer.AddEventHandler(controller.HandleAll(impl.EnqueueSentinel(e.key))); err != nil {
			process.Fail(err)
		}
	}
	process.Go("running an informer", func(ctx context.Context) error {
		registrations.RunWithContext(ctx)
		return nil
	})
	return impl
}

func (r *bundleReconciler) authority() ([]byte, error) {
	secret, err := r.secrets.Get(r.secretName)
	if err != nil {
		return nil, err
	}
	if len(secret.Data[certresources.CACert]) == 0 {
		return nil, fmt.Errorf("no certificate in Secret %s yet; the leader makes it", secret.Name)
	}
	return secret.Data[certresources.CACert], nil
}

// Reconcile implements controller.Reconciler. An object that is missing now brings an event when it appears.
func (r *bundleReconciler) Reconcile(ctx context.Context, key string) error {
	authority, err := r.authority()
	if err != nil || !r.IsLeaderFor(r.key) {
		return controller.NewSkipKey(key)
	}
	if err := r.fill(ctx, r.key.Name, authority); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing the CA bundle: %w", err)
	}
	return nil
}

// registration is a validating or a mutating webhook configuration.
type registration[T interface{ DeepCopy() T }] struct {
	get     func(name string) (T, error)
	update  func(context.Context, T, metav1.UpdateOptions) (T, error)
	clients func(T) []*registrationv1.WebhookClientConfig
}

func (r registration[T]) fill(ctx context.Context, name string, authority []byte) error {
	configuration, err := r.get(name)
	if err != nil {
		return err
	}
	configuration, changed := configuration.DeepCopy(), false
	for _, client := range r.clients(configuration) {
		if !bytes.Equal(client.CABundle, authority) {
			client.CABundle, changed = authority, true
		}
	}
	if changed {
		_, err = r.update(ctx, configuration, metav1.UpdateOptions{})
	}
	return err
}
