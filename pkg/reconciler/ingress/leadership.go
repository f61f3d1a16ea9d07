package ingress

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/reconciler"
)

// leadership remembers which of its Leases the controller holds, and whether it ever held one.
type leadership struct {
	mu      sync.Mutex
	buckets sets.Set[string] // nil until the first is held
}

func (l *leadership) set(bucket reconciler.Bucket, held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held {
		l.buckets = l.buckets.Union(sets.New(bucket.Name()))
	} else {
		delete(l.buckets, bucket.Name())
	}
}

func (l *leadership) get() (leads, hasLed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.buckets) > 0, l.buckets != nil
}
