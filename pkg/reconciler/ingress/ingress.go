package ingress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.uber.org/zap"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	networkinglisters "k8s.io/client-go/listers/networking/v1"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
)

// objectReconciler writes to the API what became of an object: its address if it is an Ingress, and its events.
type objectReconciler struct {
	reconciler.LeaderAwareFuncs

	client       kubernetes.Interface
	ingresses    networkinglisters.IngressLister
	translation  *live.Translation
	certificates *certificateWatch
	// addresses and events are nil when writing them is turned off.
	addresses *addressBook
	events    *eventLog
	logger    *zap.SugaredLogger

	// waiting are the objects to look at again when the proxies have news.
	waiting live.KeySet
}

// Reconcile implements controller.Reconciler.
func (r *objectReconciler) Reconcile(ctx context.Context, text string) error {
	key := live.ParseQueueKey(text)
	object := r.current(key)
	if object == nil || !r.IsLeaderFor(live.QueueKey(key)) {
		r.waiting.Remove(key)
		if r.events != nil {
			r.events.forget(key)
		}
		return nil
	}

	// Noted before looking, or news from the proxies could slip in between.
	r.waiting.Add(key)
	outcome := r.translation.Outcome(key)
	if outcome.State != live.Waiting {
		r.waiting.Remove(key)
	}
	ingress, isIngress := object.(*networkingv1.Ingress)
	if isIngress && !isTranslated(ingress, outcome.Object) {
		return nil // The translation of this version will enqueue it.
	}

	var statusErr, eventsErr error
	if isIngress && outcome.State == live.Served && r.addresses != nil {
		statusErr = r.publish(ctx, ingress)
	}
	if r.events != nil {
		events := makeEvents(object, outcome, r.certificates.expiring(key))
		eventsErr = r.events.record(ctx, key, object, events, outcome.State != live.Waiting)
	}
	return errors.Join(statusErr, eventsErr)
}

// current returns the object, or nil if there is none.
func (r *objectReconciler) current(key translate.Key) translate.Object {
	if key.Kind == translate.Ingress {
		// The lister has the status too, and its only error is that there is no such object.
		if ingress, err := r.ingresses.Ingresses(key.Namespace).Get(key.Name); err == nil {
			return ingress
		}
		return nil
	}
	object, _ := r.translation.Memory.Get(key)
	return object
}

// publish writes the addresses if they differ. It never clears them: DNS records would follow.
func (r *objectReconciler) publish(ctx context.Context, ingress *networkingv1.Ingress) error {
	want := r.addresses.current()
	if len(want) == 0 || equality.Semantic.DeepEqual(sortAddresses(slices.Clone(ingress.Status.LoadBalancer.Ingress)), want) {
		return nil
	}
	updated := ingress.DeepCopy()
	updated.Status.LoadBalancer.Ingress = want
	_, err := r.client.NetworkingV1().Ingresses(ingress.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	recordStatusWrite(ctx, err)
	switch {
	case err == nil:
		r.logger.Infow("Wrote the addresses", "object", "Ingress "+ingress.Namespace+"/"+ingress.Name, "addresses", want)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("writing status: %w", err)
	}
	return nil
}

// isTranslated compares content, since an edit of annotations makes no new generation.
func isTranslated(ingress *networkingv1.Ingress, translated translate.Object) bool {
	other, ours := translated.(*networkingv1.Ingress)
	return !ours || maps.Equal(ingress.Annotations, other.Annotations) && equality.Semantic.DeepEqual(&ingress.Spec, &other.Spec)
}
