// Package bundle is the hub's controller of Bundles: it keeps their revisions,
// and carries out what package rollout decides.
package bundle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned/scheme"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/injection/client"
	assignmentinformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/assignment"
	bundleinformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/bundle"
	revisioninformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/bundlerevision"
	siteinformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/site"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/gauge"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	queueName = "bundle"
	workers   = 4
	// merge gathers the reports of many sites into one pass, and so into one write of status.
	merge = 500 * time.Millisecond
	// byBundle indexes revisions and Assignments.
	byBundle = "bundle"
)

// NewController needs the injected informers of Sites, Bundles, BundleRevisions and Assignments.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	impl, err := newController(ctx)
	if err != nil {
		sharedmain.FromContext(ctx).Fail(fmt.Errorf("setting up the Bundle controller: %w", err))
	}
	return impl
}

func newController(ctx context.Context) (*controller.Impl, error) {
	metadataClient, err := metadata.NewForConfig(injection.GetConfig(ctx))
	if err != nil {
		return nil, err
	}
	bundles, sites := bundleinformer.Get(ctx), siteinformer.Get(ctx)
	revisions, assignments := revisioninformer.Get(ctx).Informer(), assignmentinformer.Get(ctx).Informer()
	r := &bundleReconciler{
		client:      fleetclient.Get(ctx).FleetV1alpha1(),
		metadata:    metadataClient,
		bundles:     bundles.Lister(),
		sites:       sites.Lister(),
		revisions:   revisions.GetIndexer(),
		assignments: assignments.GetIndexer(),
		events:      events.NewRecorder(ctx, scheme.Scheme, "lintel-hub"),
	}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: queueName, Concurrency: workers, Logger: logging.FromContext(ctx).Named(queueName),
	})
	soon := func(name string) { impl.EnqueueKeyAfter(types.NamespacedName{Name: name}, merge) }
	allSoon := func(any) {
		for _, name := range bundles.Informer().GetStore().ListKeys() {
			soon(name)
		}
	}
	r.PromoteFunc = func(reconciler.Bucket, func(reconciler.Bucket, types.NamespacedName)) error {
		allSoon(nil)
		// Removals outlast their Bundle.
		for _, name := range r.assignments.ListIndexFuncValues(byBundle) {
			soon(name)
		}
		return nil
	}
	ownerSoon := controller.HandleAll(func(object any) {
		if object, err := kmeta.DeletionHandlingAccessor(object); err == nil {
			soon(bundleOf(object))
		}
	})
	index := cache.Indexers{byBundle: func(object any) ([]string, error) { return []string{bundleOf(object.(metav1.Object))}, nil }}

	sharedmain.FromContext(ctx).Go("exporting the gauges of Bundles", func(context.Context) error { return gauge.Export(ctx, gauges{r.bundles}) })
	return impl, errors.Join(
		registerViews(), revisions.AddIndexers(index), assignments.AddIndexers(index), assignments.SetTransform(v1alpha1.WithoutManifests),
		handle(revisions, ownerSoon), handle(assignments, ownerSoon),
		handle(bundles.Informer(), cache.ResourceEventHandlerFuncs{AddFunc: impl.Enqueue, DeleteFunc: impl.Enqueue, UpdateFunc: func(old, now any) {
			if bundle := now.(*v1alpha1.Bundle); bundle.Generation == old.(*v1alpha1.Bundle).Generation {
				soon(bundle.Name)
			} else {
				impl.Enqueue(bundle)
			}
		}}),
		handle(sites.Informer(), cache.ResourceEventHandlerFuncs{AddFunc: allSoon, DeleteFunc: allSoon, UpdateFunc: func(old, now any) {
			if matters(old.(*v1alpha1.Site), now.(*v1alpha1.Site)) {
				allSoon(now)
			}
		}}),
	)
}

func handle(informer cache.SharedIndexInformer, handler cache.ResourceEventHandler) error {
	_, err := informer.AddEventHandler(handler)
	return err
}

func bundleOf(object metav1.Object) string {
	if revision, ok := object.(*v1alpha1.BundleRevision); ok {
		return revision.Spec.Bundle
	}
	return object.GetName()
}

func matters(old, now *v1alpha1.Site) bool {
	return old.UID != now.UID || old.IsMember() != now.IsMember() || old.IsOnline() != now.IsOnline() || !maps.Equal(old.Labels, now.Labels)
}
