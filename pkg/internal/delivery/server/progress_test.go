package server

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"go.opencensus.io/stats/view"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/serving"
)

func keyOf(name int) model.Key { return model.Key{Kind: model.KindBackend, Name: fmt.Sprint(name)} }

func hear(t *testing.T, s *Server, from *session, holdings ...wire.Holding) {
	t.Helper()
	if _, err := s.hear(from, wire.Report{Status: wire.Status{Configured: true}, Holdings: holdings}); err != nil {
		t.Fatal(err)
	}
}

// Whatever the order of changes and reports, the records are exactly the difference, and one update removes it.
func TestProgressIsTheDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	hashes := []model.Hash{"", "a", "b", "c"}
	s, proxy, held := New("replica"), &session{}, map[model.Key]model.Hash{}
	hear(t, s, proxy)

	for step := range 5000 {
		key, hash := keyOf(random.IntN(12)), hashes[random.IntN(len(hashes))]
		switch {
		case random.IntN(2) == 0:
			held[key] = hash
			hear(t, s, proxy, wire.Holding{Key: key, Hash: hash})
		case hash == "":
			s.Apply(model.Delta{Delete: []model.Key{key}})
		default:
			s.Apply(model.Delta{Snapshot: random.IntN(20) == 0, Put: []model.Entry{{Key: key, Hash: hash}}})
		}

		caughtUp, delta := maps.Clone(held), proxy.progress.catchUp(true)
		for _, entry := range delta.Put {
			caughtUp[entry.Key] = entry.Hash
		}
		for _, key := range delta.Delete {
			delete(caughtUp, key)
		}
		for name := range 12 {
			key := keyOf(name)
			want := s.group("").entries[key].Hash
			if proxy.progress.holds(key) != (held[key] == want) || caughtUp[key] != want {
				t.Fatalf("Step %d, %s: desired %q, held %q, holds() = %v, after the update %q",
					step, key, want, held[key], proxy.progress.holds(key), caughtUp[key])
			}
		}
	}
}

func TestAChangeIsTimedOnceWhenTheLastProxyHasIt(t *testing.T) {
	if err := view.Register(serving.LatencyView); err != nil {
		t.Fatal(err)
	}
	defer view.Unregister(serving.LatencyView)
	samples := func() view.DistributionData {
		rows, err := view.RetrieveData(serving.LatencyView.Measure.Name())
		if err != nil || len(rows) == 0 {
			return view.DistributionData{}
		}
		return *rows[0].Data.(*view.DistributionData)
	}

	s, first, second := New("replica"), &session{}, &session{}
	hear(t, s, first)
	hear(t, s, second)
	s.Deliver(model.Delta{Snapshot: true, Put: []model.Entry{{Key: keyOf(1), Hash: "a"}}}, time.Now())
	hear(t, s, first, wire.Holding{Key: keyOf(1), Hash: "a"})
	hear(t, s, second, wire.Holding{Key: keyOf(1), Hash: "a"})

	s.Deliver(model.Delta{Put: []model.Entry{{Key: keyOf(1), Hash: "b"}}}, time.Now().Add(-time.Hour))
	hear(t, s, first, wire.Holding{Key: keyOf(1), Hash: "b"})
	if got := samples().Count; got != 0 {
		t.Errorf("%d samples for the first snapshot and for a change that one proxy lacks, want none", got)
	}
	hear(t, s, second, wire.Holding{Key: keyOf(1), Hash: "b"})
	if got := samples(); got.Count != 1 || got.Min < time.Hour.Seconds() {
		t.Errorf("%d samples from %v s, want one that counts from when the change was seen", got.Count, got.Min)
	}
}
