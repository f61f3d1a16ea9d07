package gateway

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
)

// generated is the reconciler that is generated for a kind.
type generated interface {
	controller.Reconciler
	reconciler.LeaderAware
}

// dispatcher runs the reconcilers of all kinds from one queue. With a controller for each, there would be ten Leases
// to renew, and a Gateway and its routes could have different leaders.
type dispatcher struct {
	enqueue func(translate.Key)

	mu          sync.RWMutex
	reconcilers map[string]generated
	buckets     map[string]reconciler.Bucket
}

var _ generated = (*dispatcher)(nil)

func (d *dispatcher) add(kind string, r generated) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reconcilers == nil {
		d.reconcilers = map[string]generated{}
	}
	d.reconcilers[kind] = r
	var errs []error
	for _, bucket := range d.buckets {
		errs = append(errs, d.promote(kind, bucket))
	}
	return errors.Join(errs...)
}

func (d *dispatcher) has(kind string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.reconcilers[kind] != nil
}

func (d *dispatcher) Reconcile(ctx context.Context, text string) error {
	key := live.ParseQueueKey(text)
	d.mu.RLock()
	r := d.reconcilers[key.Kind]
	d.mu.RUnlock()
	return r.Reconcile(ctx, cache.NewObjectName(key.Namespace, key.Name).String())
}

func (d *dispatcher) Promote(bucket reconciler.Bucket, _ func(reconciler.Bucket, types.NamespacedName)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.buckets == nil {
		d.buckets = map[string]reconciler.Bucket{}
	}
	d.buckets[bucket.Name()] = bucket
	var errs []error
	for kind := range d.reconcilers {
		errs = append(errs, d.promote(kind, bucket))
	}
	return errors.Join(errs...)
}

func (d *dispatcher) Demote(bucket reconciler.Bucket) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.buckets, bucket.Name())
	for _, r := range d.reconcilers {
		r.Demote(bucket)
	}
}

// promote makes a kind's reconciler lead a bucket, and enqueues all its objects.
func (d *dispatcher) promote(kind string, bucket reconciler.Bucket) error {
	return d.reconcilers[kind].Promote(bucket, func(_ reconciler.Bucket, name types.NamespacedName) { d.enqueue(keyOf(kind, name)) })
}

// enqueueAll covers others' objects too, from which an entry of ours may have to go.
func (d *dispatcher) enqueueAll() {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, bucket := range d.buckets {
		for kind := range d.reconcilers {
			_ = d.promote(kind, bucket) // It only lists a cache, which cannot fail.
		}
	}
}
