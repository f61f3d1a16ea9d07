// Package work is the part of an agent that runs Bundles at its site.
//
// The hub only makes requests. Each is written to a local copy first, and all else follows from that copy:
// applying, pruning, repairing drift, judging the traffic and going back. So none of it needs the hub,
// and a request that vanishes from the hub changes nothing.
package work

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/logging"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/overview"
)

const (
	loadRetry      = 2 * time.Second
	requestTimeout = 30 * time.Second
	// observeTimeout is how long a start waits for the overview, which a site without a controller never has.
	observeTimeout = 5 * time.Second
)

// Worker runs the Bundles of one site.
type Worker struct {
	site    Site
	options Options
	meter   meter
	uplink  uplink
	// loaded is closed once the local copies are read, and loadErr says why they are not.
	loaded  chan struct{}
	loadErr atomic.Pointer[error]
	// hub is nil while the site follows none.
	hub atomic.Pointer[hub]

	mu      sync.Mutex
	bundles map[string]*bundle
	// launch is nil except while Run is running.
	launch func(*bundle)
}

// New returns a Worker that does nothing until it is run.
func New(site Site, options Options) *Worker {
	w := &Worker{site: site, options: options, loaded: make(chan struct{}), bundles: map[string]*bundle{}}
	w.loadErr.Store(new(errors.New("the local copies of Bundles are not read yet")))
	return w
}

// Ready returns nil once the local copies are read.
func (w *Worker) Ready() error { return *w.loadErr.Load() }

// Run keeps the site as its local copies say, until ctx ends. A site may have only one Worker running.
func (w *Worker) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	observed, failed := make(chan struct{}, 1), make(chan error, 1)
	running.Go(func() {
		failed <- w.site.Observe(ctx, func(current *overview.Overview) {
			w.meter.add(current)
			signal(observed)
			w.wakeAll()
		})
	})
	records := w.load(ctx)
	// Without the overview, a change would have no earlier level to be held to.
	select {
	case <-observed:
	case <-time.After(observeTimeout):
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return <-failed
	}

	w.mu.Lock()
	w.launch = func(b *bundle) { running.Go(func() { b.run(ctx) }) }
	for name, packed := range records {
		b := newBundle(w, name)
		b.restore(packed)
		w.bundles[name] = b
		w.launch(b)
	}
	w.mu.Unlock()
	w.loadErr.Store(new(error))
	close(w.loaded)

	err := <-failed
	w.mu.Lock()
	defer w.mu.Unlock()
	w.launch = nil
	return err
}

// load tries until it succeeds or ctx ends.
func (w *Worker) load(ctx context.Context) (records map[string][]byte) {
	_ = wait.PollUntilContextCancel(ctx, loadRetry, true, func(ctx context.Context) (bool, error) {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		var err error
		if records, err = w.site.Records(attempt); err != nil && ctx.Err() == nil {
			w.loadErr.Store(new(fmt.Errorf("reading the local copies of Bundles: %w", err)))
			logging.FromContext(ctx).Warnw("Cannot read the local copies of Bundles; trying again", zap.Error(err))
		}
		return err == nil, nil
	})
	return records
}

// offer hands a Bundle the hub's request, or nil if the hub has none any more.
func (w *Worker) offer(name string, request *fleet.AssignmentSpec) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b, known := w.bundles[name]
	if !known {
		b = newBundle(w, name)
		w.bundles[name] = b
	}
	b.request.Store(request)
	signal(b.woken)
	if !known && w.launch != nil {
		w.launch(b)
	}
}

// answer returns what the hub should be told of a Bundle, or nil.
func (w *Worker) answer(name string) *fleet.AssignmentStatus {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.bundles[name]; b != nil {
		return b.answer.Load()
	}
	return nil
}

// retire forgets a Bundle of which the site holds nothing, unless the hub still has a request for it.
func (w *Worker) retire(b *bundle) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b.request.Load() != nil {
		return false
	}
	delete(w.bundles, b.name)
	return true
}

func (w *Worker) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range w.bundles {
		signal(b.woken)
	}
}

// signal wakes the reader of a channel of size one, without waiting for it.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
