package stream

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
)

// The installation makes these two objects, empty, so that the controller needs no right to create anything.
const (
	secretName = "lintel-stream-certs" //nolint:gosec // A name.
	bundleName = streamcert.BundleName
	bundleKey  = streamcert.BundleKey
)

// longestWait bounds the harm of a timer that stands still while its machine is suspended.
const longestWait = time.Hour

var (
	expiry     = stats.Int64("lintel_delivery_certificate_expiry_timestamp_seconds", "When the certificate of the stream expires.", stats.UnitSeconds)
	expiryView = &view.View{Measure: expiry, Aggregation: view.LastValue()}
)

// certificateReconciler loads the stream's certificate on every replica. The leader also rotates it, and publishes
// the bundle. Should two replicas both think that they lead, resource versions let only one write succeed.
type certificateReconciler struct {
	reconciler.LeaderAwareFuncs

	key     types.NamespacedName
	client  kubernetes.Interface
	secrets corelisters.SecretLister
	bundles corelisters.ConfigMapLister
	synced  func(context.Context) error
	now     func() time.Time

	// current outlives a Secret that is emptied or deleted.
	current atomic.Pointer[tls.Certificate]
}

func (r *certificateReconciler) certificate() (*tls.Certificate, error) {
	if current := r.current.Load(); current != nil {
		return current, nil
	}
	return nil, fmt.Errorf("no certificate in Secret %s yet; the leader makes it", r.key)
}

// Reconcile implements controller.Reconciler.
func (r *certificateReconciler) Reconcile(ctx context.Context, _ string) error {
	if err := r.synced(ctx); err != nil {
		return err
	}
	secret, err := r.secrets.Secrets(r.key.Namespace).Get(r.key.Name)
	if err != nil {
		return missing(err)
	}
	if current, err := streamcert.Data(secret.Data).Current(); err == nil {
		r.current.Store(&current)
		stats.Record(ctx, expiry.M(current.Leaf.NotAfter.Unix()))
	}
	if !r.IsLeaderFor(r.key) {
		return nil
	}

	bundle, err := r.bundles.ConfigMaps(r.key.Namespace).Get(bundleName)
	if err != nil {
		return missing(err)
	}
	data, due, err := streamcert.Advance(secret.Data, []byte(bundle.Data[bundleKey]), r.now())
	if err != nil {
		return fmt.Errorf("making a certificate: %w", err)
	}
	// The Secret comes first: a bundle must never be published for keys that then fail to be stored.
	if err := r.store(ctx, secret, data); err != nil {
		return err
	}
	if err := r.publish(ctx, bundle, data.Bundle()); err != nil {
		return err
	}
	return controller.NewRequeueAfter(min(max(due.Sub(r.now()), time.Second), longestWait))
}

// missing needs no retry, since the object's return is an event.
func missing(err error) error {
	return controller.NewPermanentError(fmt.Errorf("%w; apply the installation's manifests again", err))
}

func (r *certificateReconciler) store(ctx context.Context, secret *corev1.Secret, data streamcert.Data) error {
	if maps.EqualFunc(secret.Data, data, bytes.Equal) {
		return nil
	}
	secret = secret.DeepCopy()
	secret.Data = data
	if _, err := r.client.CoreV1().Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("storing the stream's certificate: %w", err)
	}
	logging.FromContext(ctx).Info("Renewed the stream's certificate")
	return nil
}

func (r *certificateReconciler) publish(ctx context.Context, configMap *corev1.ConfigMap, bundle []byte) error {
	if configMap.Data[bundleKey] == string(bundle) {
		return nil
	}
	configMap = configMap.DeepCopy()
	configMap.Data = map[string]string{bundleKey: string(bundle)}
	if _, err := r.client.CoreV1().ConfigMaps(configMap.Namespace).Update(ctx, configMap, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("publishing the stream's CA bundle: %w", err)
	}
	return nil
}
