package delivery_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"lintel.dev/lintel/pkg/internal/delivery/client"
	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/store"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
	"lintel.dev/lintel/test/await"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

// refusedLabel makes the fake data plane reject a backend in part.
const refusedLabel = "refused"

// plane stands in for the data plane, and records what it is given.
type plane struct {
	traffic tally.Table

	// stall is held by a test to keep Apply from returning.
	stall sync.Mutex

	mu         sync.Mutex
	served     map[model.Key]model.Hash
	rejections map[model.Key]model.Rejection
	deltas     []model.Delta
	unready    error
	requests   uint64
	zone       string
	runtime    wire.Runtime
}

func (p *plane) Apply(delta model.Delta) []model.Rejection {
	p.edit(func() {
		p.deltas = append(p.deltas, delta)
		gone := delta.Delete
		if delta.Snapshot {
			gone = slices.Concat(slices.Collect(maps.Keys(p.served)), slices.Collect(maps.Keys(p.rejections)))
		}
		for _, key := range gone {
			delete(p.served, key)
			delete(p.rejections, key)
		}
		for _, entry := range delta.Put {
			delete(p.rejections, entry.Key)
			resource, err := entry.Decode()
			if err == nil {
				p.served[entry.Key] = entry.Hash
			}
			if backend, ok := resource.(*model.Backend); ok && backend.Label == refusedLabel {
				err = errors.New("refused in part")
			}
			if err != nil {
				p.rejections[entry.Key] = model.Rejection{Key: entry.Key, Hash: entry.Hash, Reason: err.Error()}
			}
		}
	})
	p.stall.Lock()
	defer p.stall.Unlock()
	return p.Rejections()
}

func (p *plane) edit(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func read[T any](p *plane, get func() T) T {
	p.mu.Lock()
	defer p.mu.Unlock()
	return get()
}

func (p *plane) Rejections() []model.Rejection {
	return read(p, func() []model.Rejection { return slices.Collect(maps.Values(p.rejections)) })
}
func (p *plane) Ready() error { return read(p, func() error { return p.unready }) }
func (p *plane) Counts() (requests, serverErrors uint64) {
	requests = read(p, func() uint64 { return p.requests })
	return requests, requests / 10
}
func (p *plane) Traffic() *tally.Table { return &p.traffic }
func (p *plane) SetZone(zone string)   { p.edit(func() { p.zone = zone }) }
func (p *plane) history() []model.Delta {
	return read(p, func() []model.Delta { return slices.Clone(p.deltas) })
}

// proxy is a running client.
type proxy struct {
	*client.Client
	*plane
	setup
	store *store.Store
	logs  *observer.ObservedLogs
	stop  func()
}

// setup has what a proxy starts with. What is left empty is made anew.
type setup struct {
	claims              deliverytest.Claims
	tokenFile, stateDir string
}

func startProxy(t testing.TB, cluster *deliverytest.Cluster, s setup, addresses ...string) *proxy {
	t.Helper()
	s.stateDir = cmp.Or(s.stateDir, t.TempDir())
	if s.tokenFile == "" {
		s.tokenFile = tokenFile(t, cluster.Token(t, s.claims))
	}
	saved, err := store.Open(s.stateDir)
	if err != nil {
		t.Fatal(err)
	}
	core, logs := observer.New(zap.DebugLevel)
	p := &proxy{setup: s, store: saved, logs: logs}
	p.plane = &plane{served: map[model.Key]model.Hash{}, rejections: map[model.Key]model.Rejection{}}
	p.Client = client.New(client.Options{
		Controllers: addresses, CAFile: cluster.CAFile, TokenFile: s.tokenFile, Store: saved, DataPlane: p.plane,
		SetRuntime: func(runtime wire.Runtime) { p.edit(func() { p.runtime = runtime }) },
		Logger:     zap.New(core).Sugar(),
	})

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx) })
	p.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(p.stop)
	return p
}

func tokenFile(t testing.TB, token string) string {
	path := filepath.Join(t.TempDir(), "token")
	deliverytest.WriteFile(t, path, []byte(token))
	return path
}

func pod(name string) setup {
	return setup{claims: deliverytest.Claims{Pod: name, Node: name + "-node"}}
}

// awaitServing waits until the proxy serves these entries and no others.
func (p *proxy) awaitServing(t testing.TB, entries ...model.Entry) {
	t.Helper()
	want := map[model.Key]model.Hash{}
	for _, entry := range entries {
		want[entry.Key] = entry.Hash
	}
	await.Until(t, "the proxy to serve the configuration", func() error {
		if got := read(p.plane, func() map[model.Key]model.Hash { return maps.Clone(p.served) }); !maps.Equal(got, want) {
			return fmt.Errorf("it serves %d resources that differ from the %d wanted", len(got), len(want))
		}
		return p.Client.Ready()
	})
}

// awaitUnready waits until the proxy gives a reason that has this text.
func (p *proxy) awaitUnready(t *testing.T, text string) {
	t.Helper()
	await.Until(t, "the proxy to be unready because of "+text, func() error {
		if err := p.Client.Ready(); err == nil || !strings.Contains(err.Error(), text) {
			return fmt.Errorf("Ready() = %v", err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

func awaitEqual[T comparable](t *testing.T, what string, want T, get func() T) {
	t.Helper()
	await.Until(t, what, func() error {
		if got := get(); got != want {
			return fmt.Errorf("got %+v, want %+v", got, want)
		}
		return nil
	})
}

func awaitServed(t *testing.T, replica *deliverytest.Replica, key model.Key) {
	t.Helper()
	awaitEqual(t, "the verdict on "+key.String(), true, func() bool { return replica.Verdict(key).Served })
}

func backend(name, label string) model.Entry {
	return model.Encode(&model.Backend{Name: name, Label: label})
}

func backends(count int, label string) []model.Entry {
	var entries []model.Entry
	for i := range count {
		entries = append(entries, backend(fmt.Sprint("backend-", i), label))
	}
	return entries
}

func snapshot(entries ...model.Entry) model.Delta { return model.Delta{Snapshot: true, Put: entries} }
func put(entries ...model.Entry) model.Delta      { return model.Delta{Put: entries} }

// startSynced returns a cluster and a replica that has these entries.
func startSynced(t testing.TB, entries ...model.Entry) (*deliverytest.Cluster, *deliverytest.Replica) {
	cluster := deliverytest.NewCluster(t)
	replica := cluster.Start(t, "first")
	replica.Apply(snapshot(entries...))
	return cluster, replica
}
