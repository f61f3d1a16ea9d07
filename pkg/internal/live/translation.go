// Package live keeps one translation of a cluster running, and delivers it to the proxies.
// The reconcilers of all routing APIs share it, since their objects may share hosts and backends.
package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.uber.org/zap"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/translators"
)

var translationTime = stats.Float64("lintel_translation_seconds", "Time to translate one batch of changes.", stats.UnitSeconds)

// TimeView must be registered for the time of translation to be measured.
var TimeView = &view.View{
	Measure:     translationTime,
	Aggregation: view.Distribution(.0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10),
}

// Fetcher follows the Secrets and ConfigMaps that translation reads, and reports them to its queue.
type Fetcher interface {
	Want(translate.Key)
	Release(translate.Key)
}

// Translation keeps the proxies' model in step with the cluster. Only it may change its Memory or update its Engine.
type Translation struct {
	Memory *translate.Memory
	Engine *translate.Engine

	queue   *feed.Queue
	fetcher Fetcher
	proxies serving.Proxies

	mu        sync.Mutex
	synced    []cache.InformerSynced
	listeners []Listener

	// step is held from translating a batch to delivering it, so that nobody takes a verdict on the old model for one on the new.
	step sync.RWMutex
	// first gathers the model until nothing of it waits for a fetch. A partial one would replace a proxy's whole one.
	first map[model.Key]model.Entry
	whole atomic.Bool
	// announced are each object's findings as last logged and handed to the proxies' side.
	announced map[translate.Key][]finding.Finding
}

// Listener hears what a batch changed. None of its functions may block.
type Listener struct {
	// All is called after the first delivery and on Resync, and Object after later deliveries.
	All    func()
	Object func(translate.Key)
	// Certificates, if set, is called when those in use may have changed.
	Certificates func()
	// MeshPorts, if set, is called when those have changed.
	MeshPorts func()
}

// New returns a translation of what comes through the queue.
func New(options translate.Options, queue *feed.Queue, fetcher Fetcher, proxies serving.Proxies) *Translation {
	memory := translate.NewMemory(translate.Secret, translate.ConfigMap)
	return &Translation{
		Memory:    memory,
		Engine:    translate.NewEngine(memory, options, translators.All()...),
		queue:     queue,
		fetcher:   fetcher,
		proxies:   proxies,
		first:     map[model.Key]model.Entry{},
		announced: map[translate.Key][]finding.Finding{},
	}
}

// Watch feeds the translation from an informer that has not started. If the translation has not begun, it waits for its list.
func (t *Translation) Watch(informer cache.SharedIndexInformer) error {
	synced, err := feed.Watch(informer, t.queue.Add)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.synced = append(t.synced, synced)
	return nil
}

// Listen adds a listener.
func (t *Translation) Listen(listener Listener) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listeners = append(t.listeners, listener)
}

// Resync makes every listener look at all its objects again.
func (t *Translation) Resync() {
	t.tell(func(l Listener) { l.All() })
}

func (t *Translation) tell(f func(Listener)) {
	t.mu.Lock()
	listeners := t.listeners
	t.mu.Unlock()
	for _, listener := range listeners {
		f(listener)
	}
}

// Ready returns nil once a whole configuration has been delivered.
func (t *Translation) Ready() error {
	if !t.whole.Load() {
		return errors.New("the first whole configuration is not translated yet")
	}
	return nil
}

// Run waits for the informers, and then translates until ctx ends.
func (t *Translation) Run(ctx context.Context) error {
	if !cache.WaitForCacheSync(ctx.Done(), t.hasSynced) {
		return nil
	}
	for batch := t.queue.Take(); ; {
		t.Translate(logging.FromContext(ctx), batch)
		var err error
		if batch, err = t.queue.Next(ctx); err != nil {
			return err
		}
	}
}

func (t *Translation) hasSynced() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !slices.ContainsFunc(t.synced, func(synced cache.InformerSynced) bool { return !synced() })
}

// Translate is one step of Run.
func (t *Translation) Translate(logger *zap.SugaredLogger, batch feed.Batch) {
	wasWhole := t.whole.Load()
	started := time.Now()
	result, changes := t.update(batch)
	if wasWhole && changes == 0 {
		return
	}
	logger.Debugw("Translated a batch", "changes", changes, "put", len(result.Delta.Put), "deleted", len(result.Delta.Delete), "duration", time.Since(started))

	for _, key := range result.Changed {
		t.announce(logger, key)
		if wasWhole {
			t.tell(func(l Listener) { l.Object(key) })
		}
	}
	if !wasWhole && t.whole.Load() {
		logger.Infow("Delivered the first whole configuration", "objects", len(t.Engine.Claimed()))
		t.Resync()
	}
	if result.MeshPorts {
		t.tell(func(l Listener) {
			if l.MeshPorts != nil {
				l.MeshPorts()
			}
		})
	}
	if len(result.Delta.Delete) > 0 || slices.ContainsFunc(result.Delta.Put, func(e model.Entry) bool { return e.Key.Kind != model.KindBackend }) {
		t.tell(func(l Listener) {
			if l.Certificates != nil {
				l.Certificates()
			}
		})
	}
}

func (t *Translation) announce(logger *zap.SugaredLogger, key translate.Key) {
	before, findings := t.announced[key], t.Engine.Findings(key)
	if slices.Equal(before, findings) {
		return
	}
	if t.announced[key] = findings; len(findings) == 0 {
		delete(t.announced, key)
	}
	t.proxies.SetFindings(key, findings)
	LogFindings(logger, slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return slices.Contains(before, f) }))
}

// update translates and delivers a batch, and counts the changes in it that mattered.
func (t *Translation) update(batch feed.Batch) (translate.Result, int) {
	t.step.Lock()
	defer t.step.Unlock()

	var changed []translate.Key
	for key, change := range batch.Changes {
		// A fetch may end after its object was released, and must not stay in memory then.
		released := (key.Kind == translate.Secret || key.Kind == translate.ConfigMap) && !t.Engine.Reads(key)
		if !released && change.ApplyTo(t.Memory) {
			changed = append(changed, key)
		}
	}
	if t.whole.Load() && len(changed) == 0 {
		return translate.Result{}, 0
	}

	started := time.Now()
	result := t.Engine.Update(changed...)
	stats.Record(context.Background(), translationTime.M(time.Since(started).Seconds()))
	for _, key := range result.Released {
		t.fetcher.Release(key)
		t.Memory.Forget(key)
	}
	for _, key := range result.Referenced {
		t.fetcher.Want(key)
	}
	t.deliver(result, batch.Since)
	return result, len(changed)
}

func (t *Translation) deliver(result translate.Result, since time.Time) {
	if t.whole.Load() {
		if !result.Delta.Empty() {
			t.proxies.Deliver(result.Delta, since)
		}
		return
	}
	for _, entry := range result.Delta.Put {
		t.first[entry.Key] = entry
	}
	for _, key := range result.Delta.Delete {
		delete(t.first, key)
	}
	if !result.Pending {
		entries := slices.SortedFunc(maps.Values(t.first), func(a, b model.Entry) int { return a.Key.Compare(b.Key) })
		t.proxies.Deliver(model.Delta{Snapshot: true, Put: entries}, time.Now())
		t.first = nil
		t.whole.Store(true)
	}
}

// Reported lists the objects of which there is something to say: ours, and others with findings.
func (t *Translation) Reported() []translate.Key {
	keys := t.Engine.Claimed()
	for _, f := range t.Engine.AllFindings() {
		keys = append(keys, f.Object)
	}
	slices.SortFunc(keys, translate.Key.Compare)
	return slices.Compact(keys)
}

// LogFindings logs each finding, at a level that fits its severity.
func LogFindings(logger *zap.SugaredLogger, findings []finding.Finding) {
	for _, f := range findings {
		level := zap.WarnLevel
		if f.Severity == finding.Note {
			level = zap.InfoLevel
		}
		logger.Logw(level, "Finding", "object", f.Object.String(), "severity", f.Severity, "detail", f.Detail())
	}
}
