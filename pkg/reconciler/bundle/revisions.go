package bundle

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/content"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

var errStale = errors.New("the cache is behind")

// revisionSet has a Bundle's revisions by number. They have no owner reference,
// since the garbage collector would delete them after a restore, when their Bundle has a new UID.
type revisionSet map[int64]*v1alpha1.BundleRevision

func (s revisionSet) newest() (newest int64) {
	for number := range s {
		newest = max(newest, number)
	}
	return newest
}

func (s revisionSet) history() rollout.History {
	history := rollout.History{}
	for number, revision := range s {
		history[number] = revision.Outcome()
	}
	return history
}

func revisionName(bundle string, number int64) string {
	return bundle + "-" + strconv.FormatInt(number, 10)
}

// revisionsOf does not take the cache's word that a revision which the status names is gone.
func (r *bundleReconciler) revisionsOf(ctx context.Context, bundle *v1alpha1.Bundle) (revisionSet, error) {
	revisions := revisionSet{}
	for _, revision := range indexed[*v1alpha1.BundleRevision](r.revisions, bundle.Name) {
		revisions[revision.Spec.Number] = revision
	}
	for _, number := range []int64{bundle.Status.Revision, bundle.Status.GoodRevision} {
		if number == 0 || revisions[number] != nil {
			continue
		}
		revision, err := r.client.BundleRevisions().Get(ctx, revisionName(bundle.Name, number), metav1.GetOptions{})
		if err == nil {
			revisions[number] = revision
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return revisions, nil
}

// revise adds a revision if the content calls for one, or else says what is wrong with the spec.
func (r *bundleReconciler) revise(ctx context.Context, bundle *v1alpha1.Bundle, revisions revisionSet, memo *memo) (invalid string, err error) {
	if errs := bundle.Validate(ctx); errs != nil {
		return errs.Error(), nil
	}
	newest, request := revisions.newest(), bundle.Spec.Request
	retry := request != nil && request.Step == v1alpha1.StepRetry && request.Revision == newest
	if !retry && newest > 0 && newest >= bundle.Status.Revision && equality.Semantic.DeepEqual(revisions[newest].Spec.Content, bundle.Spec.Content) {
		return "", nil
	}
	// The webhook may have been away.
	if memo.reviewed != bundle.Generation {
		memo.reviewed, memo.faults = bundle.Generation, content.Review(ctx, bundle, nil).Filter(apis.ErrorLevel)
	}
	if memo.faults != nil {
		return memo.faults.Error(), nil //nolint:nilerr // It goes into status; a retry would not help.
	}
	if err := r.confirm(ctx, bundle); err != nil {
		return "", err
	}

	// Assignments may be all that a restore brought back, and their numbers must not come to mean other content.
	number := max(newest, bundle.Status.Revision)
	for _, assignment := range indexed[*v1alpha1.Assignment](r.assignments, bundle.Name) {
		number = max(number, assignment.Spec.Revision)
	}
	number++
	revision, err := r.client.BundleRevisions().Create(ctx, &v1alpha1.BundleRevision{
		ObjectMeta: metav1.ObjectMeta{Name: revisionName(bundle.Name, number)},
		Spec:       v1alpha1.BundleRevisionSpec{Bundle: bundle.Name, Number: number, Content: bundle.Spec.Content},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("making revision %d: %w", number, err)
	}
	revisions[number] = revision
	return "", nil
}

func (r *bundleReconciler) recordOutcomes(ctx context.Context, revisions revisionSet, status *v1alpha1.BundleStatus) error {
	history := revisions.history()
	for number, outcome := range history.After(status) {
		if outcome == history[number] {
			continue
		}
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, v1alpha1.OutcomeLabel, outcome)
		revision, err := r.client.BundleRevisions().Patch(ctx, revisions[number].Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return fmt.Errorf("recording the outcome of revision %d: %w", number, err)
		}
		revisions[number] = revision
	}
	return nil
}

func (r *bundleReconciler) prune(ctx context.Context, revisions revisionSet, numbers []int64) error {
	for _, number := range numbers {
		if err := r.client.BundleRevisions().Delete(ctx, revisions[number].Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting revision %d: %w", number, err)
		}
	}
	return nil
}
