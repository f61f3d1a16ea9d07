// Package steer takes an operator's steps with a rollout. Each is a change of
// the Bundle's spec; it returns what the hub made of that.
package steer

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

// Wheel steers one Bundle, from the state that it was found in.
type Wheel struct {
	client fleetclient.FleetV1alpha1Interface
	bundle *v1alpha1.Bundle
}

// Take reads a Bundle.
func Take(ctx context.Context, client fleetclient.FleetV1alpha1Interface, name string) (Wheel, error) {
	bundle, err := client.Bundles().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("there is no Bundle %q; `lintel fleet status` lists them", name)
	} else if err == nil && bundle.DeletionTimestamp != nil {
		err = fmt.Errorf("the Bundle %s is being deleted", name)
	}
	return Wheel{client, bundle}, err
}

// Pause stops the rollout in progress, and those to come.
func (w Wheel) Pause(ctx context.Context) (string, error) {
	_, err := w.change(ctx, change{Paused: new(true)})
	return "paused", err
}

// Resume ends a pause. A rollout that stands still for another reason needs a step that names the risk.
func (w Wheel) Resume(ctx context.Context) (string, error) {
	if !w.bundle.Spec.Paused {
		switch ready := w.bundle.Status.Ready(); ready.Reason {
		case v1alpha1.BundleTooFewRequests, v1alpha1.BundleNoSiteServes:
			return "", w.refuse("is not paused, but waits for proof; give --without-proof to go on regardless")
		case v1alpha1.BundleRolledBack, v1alpha1.BundleSitesFailed:
			return "", w.refuse("is not paused: %s; change it, or give --retry to try the same again", ready.Message)
		}
		return "not paused", nil
	}
	return w.until(ctx, change{Paused: new(false)}, func(*v1alpha1.BundleStatus) bool { return true })
}

// Advance passes the wave that waits for proof.
func (w Wheel) Advance(ctx context.Context) (string, error) {
	status := &w.bundle.Status
	ready, open := status.Ready(), status.OpenWave()
	if open == nil || ready.Reason != v1alpha1.BundleTooFewRequests && ready.Reason != v1alpha1.BundleNoSiteServes {
		return "", w.refuse("is not waiting for proof: %s", ready.Message)
	}
	return w.until(ctx, w.request(v1alpha1.StepAdvance, open.Name, 0), func(s *v1alpha1.BundleStatus) bool {
		return s.Revision == status.Revision && s.Phase != v1alpha1.RolloutRolledBack && (s.OpenWave() == nil || s.OpenWave().Name != open.Name)
	})
}

// Retry rolls the same content out again, and ends a pause.
func (w Wheel) Retry(ctx context.Context) (string, error) {
	if ready := w.bundle.Status.Ready(); ready.Reason != v1alpha1.BundleRolledBack && ready.Reason != v1alpha1.BundleSitesFailed {
		return "", w.refuse("has no failure to retry: %s", ready.Message)
	}
	retry := w.request(v1alpha1.StepRetry, "", 0)
	retry.Paused = new(false)
	return w.until(ctx, retry, func(s *v1alpha1.BundleStatus) bool { return s.Revision > w.bundle.Status.Revision })
}

// RollBack goes to a revision, or with 0 to the last good one.
func (w Wheel) RollBack(ctx context.Context, to int64) (string, error) {
	revisions, err := w.client.BundleRevisions().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	history := rollout.History{}
	for _, revision := range revisions.Items {
		if revision.Spec.Bundle == w.bundle.Name {
			history[revision.Spec.Number] = revision.Outcome()
		}
	}
	status := &w.bundle.Status
	_, kept := history[to]
	switch {
	case status.Revision == 0:
		return "", w.refuse("has no revision yet")
	case to != 0 && (!kept || to >= status.Revision):
		return "", w.refuse("has no earlier revision %d; `lintel fleet status %s` lists them", to, w.bundle.Name)
	case to != 0:
	case status.Phase == v1alpha1.RolloutRolledBack:
		return "", w.refuse("is rolled back already; to go elsewhere, name the revision with --to")
	case status.Phase == v1alpha1.RolloutProgressing:
		to = history.LastGood(status.GoodRevision + 1)
	default:
		if to = history.LastGood(status.Revision); to == 0 {
			return "", w.refuse("has no earlier good revision; to take it from the sites, delete it")
		}
	}
	return w.until(ctx, w.request(v1alpha1.StepRollBack, "", to), func(s *v1alpha1.BundleStatus) bool {
		return s.Phase == v1alpha1.RolloutRolledBack && (to == 0 || s.GoodRevision == to)
	})
}

func (w Wheel) refuse(format string, args ...any) error {
	return fmt.Errorf("the Bundle %s %s", w.bundle.Name, fmt.Sprintf(format, args...))
}

// change is a merge patch of the spec.
type change struct {
	Paused  *bool    `json:"paused,omitempty"`
	Request *request `json:"request,omitempty"`
}

// request omits no field, so that it replaces the whole of one that still stands.
type request struct {
	Step     v1alpha1.Step `json:"step"`
	Revision int64         `json:"revision"`
	Wave     string        `json:"wave"`
	To       int64         `json:"to"`
}

func (w Wheel) request(step v1alpha1.Step, wave string, to int64) change {
	return change{Request: &request{step, w.bundle.Status.Revision, wave, to}}
}

func (w Wheel) change(ctx context.Context, spec change) (*v1alpha1.Bundle, error) {
	patch, err := json.Marshal(map[string]change{"spec": spec})
	if err != nil {
		return nil, err
	}
	return w.client.Bundles().Patch(ctx, w.bundle.Name, types.MergePatchType, patch, metav1.PatchOptions{})
}

// until makes a change, and waits for the hub's answer to it.
func (w Wheel) until(ctx context.Context, spec change, done func(*v1alpha1.BundleStatus) bool) (string, error) {
	bundle, err := w.change(ctx, spec)
	if err != nil {
		return "", err
	}
	generation := bundle.Generation
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		bundle, err = w.client.Bundles().Get(ctx, w.bundle.Name, metav1.GetOptions{})
		return err == nil && bundle.Status.ObservedGeneration >= generation, err
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("the step is stored, but the hub's controller has yet to take it: %w", err)
	case !done(&bundle.Status):
		return "", w.refuse("changed meanwhile, so the step was not taken: %s", bundle.Status.Ready().Message)
	}
	return bundle.Status.Ready().Message, nil
}
