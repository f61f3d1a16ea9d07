package ingress

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opencensus.io/stats"
	"go.uber.org/zap"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

// fetcher follows the Secrets and ConfigMaps that translation reads, and reports them to its queue.
type fetcher interface {
	Want(translate.Key)
	Release(translate.Key)
}

// translation keeps the proxies' model in step with the cluster.
type translation struct {
	queue   *feed.Queue
	synced  []cache.InformerSynced
	fetcher fetcher
	memory  *translate.Memory
	engine  *translate.Engine
	proxies serving.Proxies

	// step is held from translating a batch to delivering it, so that nobody takes a verdict on the old model for one on the new.
	step sync.RWMutex
	// first gathers the model until nothing of it waits for a fetch. A partial one would replace a proxy's whole one.
	first map[model.Key]model.Entry
	whole atomic.Bool
	// announced are each object's findings as last logged and handed to the proxies' side.
	announced map[translate.Key][]finding.Finding
}

// listeners hear what a batch changed. None may block.
type listeners struct {
	// whole is called after the first delivery, and object after later ones.
	whole  func()
	object func(translate.Key)
	// certificates is called when those in use may have changed.
	certificates func()
}

func newTranslation(options translate.Options, queue *feed.Queue, synced []cache.InformerSynced, fetcher fetcher, proxies serving.Proxies) *translation {
	memory := translate.NewMemory(translate.Secret, translate.ConfigMap)
	return &translation{
		queue:     queue,
		synced:    synced,
		fetcher:   fetcher,
		memory:    memory,
		engine:    translate.NewEngine(memory, options, nginx.Translator{}),
		proxies:   proxies,
		first:     map[model.Key]model.Entry{},
		announced: map[translate.Key][]finding.Finding{},
	}
}

func (t *translation) ready() error {
	if !t.whole.Load() {
		return errors.New("the first whole configuration is not translated yet")
	}
	return nil
}

func (t *translation) run(ctx context.Context, listeners listeners) error {
	if !cache.WaitForCacheSync(ctx.Done(), t.synced...) {
		return nil
	}
	for batch := t.queue.Take(); ; {
		t.translate(logging.FromContext(ctx), batch, listeners)
		var err error
		if batch, err = t.queue.Next(ctx); err != nil {
			return err
		}
	}
}

func (t *translation) translate(logger *zap.SugaredLogger, batch feed.Batch, listeners listeners) {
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
			listeners.object(key)
		}
	}
	if !wasWhole && t.whole.Load() {
		logger.Infow("Delivered the first whole configuration", "ingresses", len(t.engine.Claimed()))
		listeners.whole()
	}
	if len(result.Delta.Delete) > 0 || slices.ContainsFunc(result.Delta.Put, func(e model.Entry) bool { return e.Key.Kind != model.KindBackend }) {
		listeners.certificates()
	}
}

func (t *translation) announce(logger *zap.SugaredLogger, key translate.Key) {
	before, findings := t.announced[key], t.engine.Findings(key)
	if slices.Equal(before, findings) {
		return
	}
	if t.announced[key] = findings; len(findings) == 0 {
		delete(t.announced, key)
	}
	t.proxies.SetFindings(key, findings)
	logFindings(logger, slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return slices.Contains(before, f) }))
}

// update translates and delivers a batch, and counts the changes in it that mattered.
func (t *translation) update(batch feed.Batch) (translate.Result, int) {
	t.step.Lock()
	defer t.step.Unlock()

	var changed []translate.Key
	for key, change := range batch.Changes {
		// A fetch may end after its object was released, and must not stay in memory then.
		released := (key.Kind == translate.Secret || key.Kind == translate.ConfigMap) && !t.engine.Reads(key)
		if !released && change.ApplyTo(t.memory) {
			changed = append(changed, key)
		}
	}
	if t.whole.Load() && len(changed) == 0 {
		return translate.Result{}, 0
	}

	started := time.Now()
	result := t.engine.Update(changed...)
	stats.Record(context.Background(), translationTime.M(time.Since(started).Seconds()))
	for _, key := range result.Released {
		t.fetcher.Release(key)
		t.memory.Forget(key)
	}
	for _, key := range result.Referenced {
		t.fetcher.Want(key)
	}
	t.deliver(result, batch.Since)
	return result, len(changed)
}

func (t *translation) deliver(result translate.Result, since time.Time) {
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

// reported lists the objects of which there is something to say: ours, and others with findings.
func (t *translation) reported() []translate.Key {
	keys := t.engine.Claimed()
	for _, f := range t.engine.AllFindings() {
		keys = append(keys, f.Object)
	}
	slices.SortFunc(keys, translate.Key.Compare)
	return slices.Compact(keys)
}

func logFindings(logger *zap.SugaredLogger, findings []finding.Finding) {
	for _, f := range findings {
		level := zap.WarnLevel
		if f.Severity == finding.Note {
			level = zap.InfoLevel
		}
		logger.Logw(level, "Finding", "object", f.Object.String(), "severity", f.Severity, "detail", f.Detail())
	}
}
