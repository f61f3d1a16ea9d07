package board

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
)

// refresh is the least time between two boards of a watch.
const refresh = 500 * time.Millisecond

// source is one kind of object that a query needs.
type source struct {
	*cache.ListWatch
	example runtime.Object
}

func sources(ctx context.Context, client versioned.Interface, query Query) ([]source, error) {
	of := func(resource, namespace, name string, example runtime.Object) source {
		selector := fields.Everything()
		if name != "" {
			selector = fields.OneTermEqualSelector("metadata.name", name)
		}
		return source{cache.NewListWatchFromClient(client.FleetV1alpha1().RESTClient(), resource, namespace, selector), example}
	}
	all := []source{of("bundles", "", query.Bundle, &v1alpha1.Bundle{}), of("sites", "", query.Site, &v1alpha1.Site{})}
	if query.Bundle != "" {
		all = append(all, of("bundlerevisions", "", "", &v1alpha1.BundleRevision{}))
	}
	namespace := metav1.NamespaceAll
	if query.Site != "" {
		site, err := client.FleetV1alpha1().Sites().Get(ctx, query.Site, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		namespace = site.HubNamespace()
	}
	if query.narrow() {
		all = append(all, of("assignments", namespace, query.Bundle, &v1alpha1.Assignment{}))
	}
	return all, nil
}

func (o *objects) add(object any) {
	switch object := object.(type) {
	case *v1alpha1.Bundle:
		o.bundles = append(o.bundles, object)
	case *v1alpha1.BundleRevision:
		o.revisions = append(o.revisions, object)
	case *v1alpha1.Site:
		o.sites = append(o.sites, object)
	case *v1alpha1.Assignment:
		o.assignments = append(o.assignments, object)
	}
}

// Read returns the board as it is now.
func Read(ctx context.Context, client versioned.Interface, query Query) (*Board, error) {
	all, err := sources(ctx, client, query)
	if err != nil {
		return nil, err
	}
	var found objects
	for _, source := range all {
		err := pager.New(source.ListWithContext).EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
			slim, err := v1alpha1.WithoutManifests(object)
			found.add(slim)
			return err
		})
		if apierrors.IsNotFound(err) {
			return nil, errors.New("this cluster is not a hub; choose one with --context, or install config/hub/")
		} else if err != nil {
			return nil, fmt.Errorf("reading the fleet: %w", err)
		}
	}
	return build(query, found)
}

// Watch shows the board, and again whenever it has changed, until ctx ends. It outlasts an outage of the hub, and tells of it.
func Watch(ctx context.Context, client versioned.Interface, query Query, show func(*Board) error, complain func(error)) error {
	// An informer would keep trying in the face of a mistake.
	shown, err := Read(ctx, client, query)
	if err != nil {
		return err
	}
	all, err := sources(ctx, client, query)
	if err = errors.Join(err, show(shown)); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var informers []cache.SharedInformer
	var synced []cache.InformerSynced
	for _, source := range all {
		informer := cache.NewSharedInformer(source, source.example, 0)
		// Both fail only for an informer that runs.
		_ = informer.SetTransform(v1alpha1.WithoutManifests)
		_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
			if ctx.Err() == nil {
				complain(err)
			}
		})
		running.Go(func() { informer.RunWithContext(ctx) })
		informers, synced = append(informers, informer), append(synced, informer.HasSynced)
	}
	for ticks := time.Tick(refresh); cache.WaitForCacheSync(ctx.Done(), synced...); {
		var found objects
		for _, informer := range informers {
			for _, object := range informer.GetStore().List() {
				found.add(object)
			}
		}
		now, err := build(query, found)
		if err == nil && !reflect.DeepEqual(now, shown) {
			shown, err = now, show(now)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
	return nil
}
