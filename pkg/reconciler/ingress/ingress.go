package ingress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	networkinglisters "k8s.io/client-go/listers/networking/v1"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/translate"
)

// objectReconciler writes to the API what became of an object: its address if it is an Ingress, and its events.
type objectReconciler struct {
	reconciler.LeaderAwareFuncs

	client       kubernetes.Interface
	ingresses    networkinglisters.IngressLister
	translation  *translation
	certificates *certificateWatch
	// addresses and events are nil when they are turned off.
	addresses *addressBook
	events    *eventLog
	logger    *zap.SugaredLogger

	// waiting are the objects to look at again when the proxies have news.
	waiting keySet
}

// Reconcile implements controller.Reconciler.
func (r *objectReconciler) Reconcile(ctx context.Context, text string) error {
	key := parseQueueKey(text)
	object := r.current(key)
	if object == nil || !r.IsLeaderFor(queueKey(key)) {
		r.waiting.remove(key)
		if r.events != nil {
			r.events.forget(key)
		}
		return nil
	}

	// Noted before looking, or news from the proxies could slip in between.
	r.waiting.add(key)
	outcome := r.translation.outcome(key)
	if outcome.state != waiting {
		r.waiting.remove(key)
	}
	ingress, isIngress := object.(*networkingv1.Ingress)
	if isIngress && !isTranslated(ingress, outcome.translated) {
		return nil // The translation of this version will enqueue it.
	}

	var statusErr, eventsErr error
	if isIngress && outcome.state == served && r.addresses != nil {
		statusErr = r.publish(ctx, ingress)
	}
	if r.events != nil {
		events := makeEvents(object, outcome, r.certificates.expiring(key))
		eventsErr = r.events.record(ctx, key, object, events, outcome.state != waiting)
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
	object, _ := r.translation.memory.Get(key)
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

// queueKey fits an object's kind into the work queue's key. An Ingress has the plain key that informers' handlers give it.
func queueKey(key translate.Key) types.NamespacedName {
	if key.Kind == translate.Ingress {
		return types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
	}
	return types.NamespacedName{Namespace: key.Namespace, Name: key.Kind + ":" + key.Name}
}

func parseQueueKey(text string) translate.Key {
	key := translate.Key{Kind: translate.Ingress, Name: text}
	if namespace, name, found := strings.Cut(text, "/"); found {
		key.Namespace, key.Name = namespace, name
	}
	if kind, name, found := strings.Cut(key.Name, ":"); found {
		key.Kind, key.Name = kind, name
	}
	return key
}

// keySet is safe for concurrent use.
type keySet struct{ keys sync.Map }

func (s *keySet) add(key translate.Key)    { s.keys.Store(key, struct{}{}) }
func (s *keySet) remove(key translate.Key) { s.keys.Delete(key) }

func (s *keySet) each(f func(translate.Key)) {
	for key := range s.keys.Range {
		f(key.(translate.Key))
	}
}
