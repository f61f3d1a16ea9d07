package gateway

import (
	"context"
	"fmt"
	"sync"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/gateway/provisioner"
)

// translationLag is the pause for an object whose informer is ahead of the translation.
const translationLag = 50 * time.Millisecond

// proxyMaker keeps the proxies that a Gateway has to itself.
type proxyMaker interface {
	Reconcile(context.Context, *provision.Plan) (provisioner.Result, error)
	Remove(context.Context, types.NamespacedName) error
}

// writer is what the reconcilers of all kinds share.
type writer struct {
	translation     *live.Translation
	controllerName  gatewayv1.GatewayController
	sharedAddresses func() []networkingv1.IngressLoadBalancerIngress
	// provisioner is nil where the only proxy is in this process.
	provisioner proxyMaker
	now         func() time.Time

	// waiting are the objects to look at again when the proxies have news.
	waiting live.KeySet
	// unservedSince has the time at which each programmed object was first seen with no proxy.
	unservedSince sync.Map
}

type object interface {
	translate.Object
	runtime.Object
}

type statusClient[T object] interface {
	UpdateStatus(context.Context, T, metav1.UpdateOptions) (T, error)
}

// marker changes an object's status to what became of it. The status is written even if it returns an error.
type marker[T object] func(context.Context, T, live.Outcome) error

// kindReconciler is the hand-written part of each generated reconciler.
type kindReconciler[T object] struct {
	*writer
	kind   string
	client func(namespace string) statusClient[T]
	mark   marker[T]
}

func newKindReconciler[T object, C statusClient[T]](w *writer, kind string, client func(string) C, mark marker[T]) kindReconciler[T] {
	return kindReconciler[T]{w, kind, func(namespace string) statusClient[T] { return client(namespace) }, mark}
}

// ReconcileKind writes status if it differs. A conflict is retried from the new version, so that others' entries stay.
func (r kindReconciler[T]) ReconcileKind(ctx context.Context, o T) reconciler.Event {
	key := translate.Key{Kind: r.kind, Namespace: o.GetNamespace(), Name: o.GetName()}
	if r.translation.Ready() != nil {
		return nil //nolint:nilerr // The first delivery enqueues everything.
	}
	if known, err := r.translation.Memory.Get(key); err != nil || known.GetUID() != o.GetUID() || known.GetGeneration() != o.GetGeneration() {
		return controller.NewRequeueAfter(translationLag)
	}

	// Noted before looking, or news from the proxies could slip in between. A Gateway must also hear that its proxies are gone.
	r.waiting.Add(key)
	outcome := r.translation.Outcome(key)
	if !outcome.Underway && (outcome.State == live.Foreign || outcome.State != live.Waiting && r.kind != translate.Gateway) {
		r.waiting.Remove(key)
	}

	before := o.DeepCopyObject()
	markErr := r.mark(ctx, o, outcome)
	if equality.Semantic.DeepEqual(before, o) {
		return markErr
	}
	if _, err := r.client(key.Namespace).UpdateStatus(ctx, o, metav1.UpdateOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing status: %w", err)
	}
	return markErr
}

// ObserveDeletion implements reconciler.OnDeletionInterface.
func (r kindReconciler[T]) ObserveDeletion(_ context.Context, name types.NamespacedName) error {
	r.waiting.Remove(keyOf(r.kind, name))
	r.unservedSince.Delete(keyOf(r.kind, name))
	return nil
}
