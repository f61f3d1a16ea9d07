package bundle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

// finalizer holds a Bundle until every Assignment says Remove. It waits for no site.
const finalizer = "fleet.lintel.dev/remove-from-sites"

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func (r *bundleReconciler) finalize(ctx context.Context, bundle *v1alpha1.Bundle) error {
	if !slices.Contains(bundle.Finalizers, finalizer) {
		return nil
	}
	// To uninstall the hub deletes every Bundle, and must not take the sites' routes with it.
	definition, err := r.metadata.Resource(definitions).Get(ctx, v1alpha1.Resource("bundles").String(), metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("finding out whether the hub is being uninstalled: %w", err)
	}
	if definition.DeletionTimestamp == nil {
		if err := r.removeFromSites(ctx, bundle); err != nil {
			return err
		}
	}
	revisions, err := r.revisionsOf(ctx, bundle)
	if err != nil {
		return err
	}
	if err := r.prune(ctx, revisions, slices.Collect(maps.Keys(revisions))); err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(bundle.Finalizers), func(name string) bool { return name == finalizer })
	if _, err = r.patch(ctx, bundle, "/metadata/finalizers", others); apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// removeFromSites returns nil once there is nothing left to write.
func (r *bundleReconciler) removeFromSites(ctx context.Context, bundle *v1alpha1.Bundle) error {
	if err := r.confirmMembers(ctx); err != nil {
		return err
	}
	live, err := r.metadata.Resource(v1alpha1.SchemeGroupVersion.WithResource("assignments")).
		List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + bundle.Name})
	if err != nil {
		return err
	}
	var orders []rollout.Order
	for _, item := range live.Items {
		// A site that has left keeps what it has.
		if !r.welcomes(item.Namespace) {
			continue
		}
		assignment := r.assignment(item.Namespace, bundle.Name)
		if assignment == nil || assignment.Generation != item.Generation {
			return controller.NewRequeueAfter(merge)
		}
		if assignment.Spec.Action != v1alpha1.ActionRemove {
			orders = append(orders, rollout.Remove(holder(assignment), time.Now())...)
		}
	}
	if len(orders) == 0 {
		return nil
	}
	if err := r.confirm(ctx, bundle); err != nil {
		return err
	}
	return r.writeWithoutContent(ctx, bundle.Name, orders)
}

// tidy deletes the Assignments whose removal is done. Any other stays: its Bundle may be yet to be restored.
func (r *bundleReconciler) tidy(ctx context.Context, bundle string) error {
	r.memos.Delete(bundle)
	var orders []rollout.Order
	for _, assignment := range indexed[*v1alpha1.Assignment](r.assignments, bundle) {
		orders = append(orders, rollout.Tidy(holder(assignment))...)
	}
	if len(orders) == 0 {
		return nil
	}
	return r.writeWithoutContent(ctx, bundle, orders)
}

// writeWithoutContent always asks for another pass.
func (r *bundleReconciler) writeWithoutContent(ctx context.Context, bundle string, orders []rollout.Order) error {
	if err := errors.Join(slices.DeleteFunc(r.writeAll(ctx, bundle, orders, nil), outdated)...); err != nil {
		return fmt.Errorf("removing the Bundle from its sites: %w", err)
	}
	return controller.NewRequeueAfter(merge)
}

func holder(assignment *v1alpha1.Assignment) *rollout.Site {
	return &rollout.Site{Name: v1alpha1.SiteOfNamespace(assignment.Namespace), Namespace: assignment.Namespace, Assignment: assignment}
}
