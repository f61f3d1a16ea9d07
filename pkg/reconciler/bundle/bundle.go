package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	listers "lintel.dev/lintel/pkg/client/fleet/listers/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

// recheck is how soon a deadline is noticed, and a write that was refused is tried again.
const recheck = 5 * time.Second

type bundleReconciler struct {
	reconciler.LeaderAwareFuncs

	client                 fleetclient.FleetV1alpha1Interface
	metadata               metadata.Interface
	bundles                listers.BundleLister
	sites                  listers.SiteLister
	revisions, assignments cache.Indexer
	events                 record.EventRecorder
	// memos has a *memo for each Bundle's name.
	memos sync.Map
}

// Reconcile implements controller.Reconciler. One pass covers all the sites of a Bundle.
func (r *bundleReconciler) Reconcile(ctx context.Context, name string) error {
	if !r.IsLeaderFor(types.NamespacedName{Name: name}) {
		r.memos.Delete(name)
		return controller.NewSkipKey(name)
	}
	bundle, err := r.bundles.Get(name)
	switch {
	case apierrors.IsNotFound(err):
		err = r.tidy(ctx, name)
	case err != nil:
	case bundle.DeletionTimestamp != nil:
		err = r.finalize(ctx, bundle)
	default:
		err = r.reconcile(ctx, bundle.DeepCopy())
	}
	// A cache that is behind will catch up in a moment.
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return controller.NewRequeueAfter(merge)
	}
	return err
}

func (r *bundleReconciler) reconcile(ctx context.Context, bundle *v1alpha1.Bundle) (err error) {
	if !slices.Contains(bundle.Finalizers, finalizer) {
		if bundle, err = r.patch(ctx, bundle, "/metadata/finalizers", append(bundle.Finalizers, finalizer)); err != nil {
			return err
		}
	}
	memo := r.memoOf(bundle)
	// A site that left before the Bundle was changed must get nothing of the change.
	if memo.confirmed != bundle.Generation {
		if err := r.confirmMembers(ctx); err != nil {
			return err
		}
		memo.confirmed = bundle.Generation
	}
	revisions, err := r.revisionsOf(ctx, bundle)
	if err != nil {
		return err
	}
	// The status is about to forget a revision that a newer one follows.
	if err := r.recordOutcomes(ctx, revisions, &bundle.Status); err != nil {
		return err
	}
	invalid, err := r.revise(ctx, bundle, revisions, memo)
	if err != nil {
		return err
	}
	sites, err := r.members(bundle.Name, memo)
	if err != nil {
		return err
	}

	defaulted := bundle.DeepCopy()
	defaulted.SetDefaults(ctx)
	offers := memo.offers(revisions)
	plan := rollout.Decide(rollout.State{
		Bundle: defaulted, Invalid: invalid, Target: revisions.newest(), History: revisions.history(), Sites: sites, Offer: offers.offer, Now: time.Now(),
	})
	if bundle, err = r.commit(ctx, bundle, plan); err != nil {
		return err
	}
	if err := r.recordOutcomes(ctx, revisions, &bundle.Status); err != nil {
		return err
	}
	if bundle.Spec.Request != nil {
		if _, err := r.patch(ctx, bundle, "/spec/request", nil); err != nil {
			return err
		}
	}
	if err := r.carryOut(ctx, bundle.Name, plan.Orders, offers); err != nil {
		return err
	}
	switch {
	case len(plan.Orders) > len(memo.obstacles):
		return controller.NewRequeueAfter(merge)
	case len(plan.Orders) > 0, plan.Status.Phase == v1alpha1.RolloutProgressing:
		err = controller.NewRequeueAfter(recheck)
	}
	return cmp.Or(r.prune(ctx, revisions, revisions.history().Surplus(&plan.Status, sites, int(*defaulted.Spec.HistoryLimit))), err)
}

// commit stores the plan's status, and fails unless the plan was made from the
// Bundle as it is now. From a cached one that still showed a rollout in
// progress, a revision that was just rolled back would go out again.
func (r *bundleReconciler) commit(ctx context.Context, bundle *v1alpha1.Bundle, plan rollout.Plan) (*v1alpha1.Bundle, error) {
	var err error
	if !equality.Semantic.DeepEqual(bundle.Status, plan.Status) {
		bundle.Status = plan.Status
		bundle, err = r.client.Bundles().UpdateStatus(ctx, bundle, metav1.UpdateOptions{})
	} else if len(plan.Orders) > 0 {
		err = r.confirm(ctx, bundle)
	}
	if err != nil {
		return nil, err
	}
	for _, event := range plan.Events {
		kind := corev1.EventTypeNormal
		if event.Warning {
			kind = corev1.EventTypeWarning
		}
		r.events.Event(bundle, kind, event.Reason, event.Message)
		recordTurn(ctx, event.Reason)
		logging.FromContext(ctx).Infow(event.Message, "reason", event.Reason)
	}
	return bundle, nil
}

// confirm returns a conflict if the Bundle has changed since it was read.
func (r *bundleReconciler) confirm(ctx context.Context, bundle *v1alpha1.Bundle) error {
	live, err := r.metadata.Resource(v1alpha1.SchemeGroupVersion.WithResource("bundles")).Get(ctx, bundle.Name, metav1.GetOptions{})
	if err == nil && live.ResourceVersion != bundle.ResourceVersion {
		return apierrors.NewConflict(v1alpha1.Resource("bundles"), bundle.Name, errStale)
	}
	return err
}

// patch sets one field of a Bundle that has not changed since it was read.
func (r *bundleReconciler) patch(ctx context.Context, bundle *v1alpha1.Bundle, path string, value []string) (*v1alpha1.Bundle, error) {
	step := operation{Op: "add", Path: path, Value: value}
	if len(value) == 0 {
		step = operation{Op: "remove", Path: path}
	}
	patch, err := json.Marshal([]operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: bundle.ResourceVersion}, step})
	if err != nil {
		return nil, err
	}
	if bundle, err = r.client.Bundles().Patch(ctx, bundle.Name, types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	return bundle, nil
}

// operation is a step of a JSON patch. A patch leaves alone the fields of a later release.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func (r *bundleReconciler) assignment(namespace, bundle string) *v1alpha1.Assignment {
	assignment, err := listers.NewAssignmentLister(r.assignments).Assignments(namespace).Get(bundle)
	if err != nil {
		return nil
	}
	return assignment
}

// indexed returns the objects that belong to a Bundle.
func indexed[T any](store cache.Indexer, bundle string) []T {
	objects, _ := store.ByIndex(byBundle, bundle) // It fails only for an unknown index.
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	return typed
}
