package bundle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

const (
	writers = 16
	// burst is how long one pass hands out writes. The next sees whether the first sites have failed meanwhile.
	burst = 2 * time.Second
)

// carryOut writes as many orders as fit into one burst. What the API server
// refuses for one site becomes that site's obstacle, and stops no other.
func (r *bundleReconciler) carryOut(ctx context.Context, bundle string, orders []rollout.Order, offers *offers) error {
	obstacles := offers.memo.obstacles
	wanted := map[string]bool{}
	for _, order := range orders {
		wanted[order.Site.Namespace] = true
	}
	maps.DeleteFunc(obstacles, func(namespace string, _ obstacle) bool { return !wanted[namespace] })
	orders = slices.DeleteFunc(slices.Clone(orders), func(order rollout.Order) bool {
		return time.Since(obstacles[order.Site.Namespace].at) < recheck
	})

	var failure error
	for i, err := range r.writeAll(ctx, bundle, orders, offers) {
		switch site := orders[i].Site; {
		case err == nil:
			delete(obstacles, site.Namespace)
		case errors.Is(err, errFaulty), outdated(err):
		case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsNotFound(err), apierrors.IsRequestEntityTooLargeError(err):
			obstacles[site.Namespace] = obstacle{"the hub cannot write its Assignment: " + err.Error(), time.Now()}
		default:
			failure = fmt.Errorf("writing the Assignment of site %s: %w", site.Name, err)
		}
	}
	return failure
}

func outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// writeAll returns the results of the first orders, once the cache shows them.
func (r *bundleReconciler) writeAll(ctx context.Context, bundle string, orders []rollout.Order, offers *offers) []error {
	results := make([]error, len(orders))
	var group errgroup.Group
	group.SetLimit(writers)
	begun := 0
	for start := time.Now(); begun < len(orders) && time.Since(start) < burst; begun++ {
		i := begun
		group.Go(func() error {
			results[i] = r.write(ctx, bundle, orders[i], offers)
			recordWrite(ctx, results[i])
			return nil
		})
	}
	_ = group.Wait() // The errors are in results.

	// To go on before the cache has caught up is safe, but would send the same writes again.
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, recheck, true, func(context.Context) (bool, error) {
		for i, order := range orders[:begun] {
			if results[i] == nil && r.assignment(order.Site.Namespace, bundle) == order.Site.Assignment {
				return false, nil
			}
		}
		return true, nil
	})
	return results[:begun]
}

// write fails with a conflict if the Assignment is not the one that the order was made for.
func (r *bundleReconciler) write(ctx context.Context, bundle string, order rollout.Order, offers *offers) (err error) {
	assignments, old := r.client.Assignments(order.Site.Namespace), order.Site.Assignment
	if order.Spec == nil {
		err := assignments.Delete(ctx, bundle, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &old.ResourceVersion}})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	}
	spec := *order.Spec
	if spec.Action == v1alpha1.ActionApply {
		if spec.Manifests, err = offers.manifests(ctx, order); err != nil {
			return err
		}
	}
	if old == nil {
		_, err = assignments.Create(ctx, &v1alpha1.Assignment{
			ObjectMeta: metav1.ObjectMeta{Name: bundle, Labels: map[string]string{v1alpha1.SiteLabel: order.Site.Name}}, Spec: spec,
		}, metav1.CreateOptions{})
		return err
	}
	patch, err := json.Marshal([]operation{
		{Op: "replace", Path: "/metadata/resourceVersion", Value: old.ResourceVersion}, {Op: "replace", Path: "/spec", Value: spec},
	})
	if err == nil {
		_, err = assignments.Patch(ctx, bundle, types.JSONPatchType, patch, metav1.PatchOptions{})
	}
	return err
}
