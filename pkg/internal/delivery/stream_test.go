package delivery_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/version"
	"lintel.dev/lintel/test/await"
)

func TestSnapshotThenOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	kept, edited, dropped := backend("kept", ""), backend("edited", "old"), backend("dropped", "")
	cluster, replica := startSynced(t, kept, edited, dropped)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	p.awaitServing(t, kept, edited, dropped)

	edited = backend("edited", "new")
	replica.Apply(snapshot(kept, edited))
	p.awaitServing(t, kept, edited)

	history := p.history()
	want := []model.Delta{{Put: []model.Entry{edited}, Delete: []model.Key{dropped.Key}}}
	if diff := cmp.Diff(want, history[1:]); diff != "" || !history[0].Snapshot {
		t.Errorf("First was a snapshot: %v. After it (-want, +got):\n%s", history[0].Snapshot, diff)
	}
}

func TestAReplicaThatIsNotSyncedSendsNothing(t *testing.T) {
	t.Parallel()
	entry := backend("web", "")
	cluster, first := startSynced(t, entry)
	second := cluster.Start(t, "second")
	second.SetLeader(true)
	p := startProxy(t, cluster, pod("a"), first.Address, second.Address)
	p.awaitServing(t, entry)
	awaitEqual(t, "both replicas to be known", 2, func() int { return len(first.Overview().Controllers) })

	first.Stop()
	awaitEqual(t, "the loss to be seen", true, func() bool { return p.logs.FilterMessage("No stream to a controller").Len() > 0 })
	added := backend("added", "")
	second.Apply(snapshot(entry, added))
	p.awaitServing(t, entry, added)

	if diff := cmp.Diff([]model.Delta{snapshot(entry), put(added)}, p.history()); diff != "" {
		t.Errorf("Deltas (-want, +got):\n%s", diff)
	}
}

func TestAnEmptyConfigurationMakesAProxyReady(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t)
	startProxy(t, cluster, pod("a"), replica.Address).awaitServing(t)
}

func TestEveryReplicaHearsAndAnyTakesOver(t *testing.T) {
	t.Parallel()
	entries := backends(200, "")
	cluster, first := startSynced(t, entries...)
	first.SetLeader(true)
	second := cluster.Start(t, "second")
	second.Apply(snapshot(entries...))
	p := startProxy(t, cluster, pod("a"), first.Address, second.Address)
	awaitServed(t, first, entries[0].Key)
	awaitEqual(t, "the leader to be the source", "first", func() string { return describe(second, "a").Source })

	// The follower sees the change first, and must wait for the leader to deliver it.
	entries[0] = backend("backend-0", "new")
	second.Apply(put(entries[0]))
	if second.Verdict(entries[0].Key).Served {
		t.Error("The change counts as served before any proxy has it")
	}
	first.Apply(put(entries[0]))
	awaitServed(t, second, entries[0].Key)

	entries[1] = backend("backend-1", "new")
	second.Apply(put(entries[1]))
	first.Stop()
	p.awaitServing(t, entries...)
	if diff := cmp.Diff([]model.Delta{put(entries[0]), put(entries[1])}, p.history()[1:]); diff != "" {
		t.Errorf("Deltas after the snapshot (-want, +got):\n%s", diff)
	}
}

func TestAProxyMovesToANewLeader(t *testing.T) {
	t.Parallel()
	stale, fresh := backend("web", "stale"), backend("web", "fresh")
	cluster, cutOff := startSynced(t, stale)
	cutOff.SetLeader(true)
	next := cluster.Start(t, "second")
	next.Apply(snapshot(fresh))
	p := startProxy(t, cluster, pod("a"), cutOff.Address, next.Address)
	awaitEqual(t, "the first leader to be the source", "first", func() string { return describe(next, "a").Source })
	p.awaitServing(t, stale)

	next.SetLeader(true)
	p.awaitServing(t, fresh)

	// When the latest claim is withdrawn, the one that stands counts again.
	next.SetLeader(false)
	p.awaitServing(t, stale)
}

func TestServedMeansEveryReadyProxy(t *testing.T) {
	t.Parallel()
	entry := backend("web", "")
	cluster, replica := startSynced(t, entry)
	var notices atomic.Int32
	replica.Notify(func() { notices.Add(1) })
	if replica.Verdict(entry.Key).Served {
		t.Error("Served with no proxy")
	}
	quick, slow := startProxy(t, cluster, pod("quick"), replica.Address), startProxy(t, cluster, pod("slow"), replica.Address)
	awaitEqual(t, "both nodes", "quick-node slow-node", func() string { return strings.Join(replica.Nodes(), " ") })
	awaitServed(t, replica, entry.Key)
	if notices.Load() == 0 {
		t.Error("The verdict changed without a notice")
	}

	slow.stall.Lock()
	changed := backend("other", "")
	replica.Apply(put(changed))
	quick.awaitServing(t, entry, changed)
	awaitEqual(t, "the quick proxy's report", overview.InSync, func() overview.State { return describe(replica, "quick").State })
	if replica.Verdict(changed.Key).Served || !replica.Verdict(entry.Key).Served {
		t.Error("Only the resource that the slow proxy lacks should be unserved")
	}
	slow.stall.Unlock()
	awaitServed(t, replica, changed.Key)

	replica.Expect(identity.Account{}, []string{"quick", "slow", "unreachable"})
	if replica.Verdict(entry.Key).Served || describe(replica, "unreachable").State != overview.Disconnected {
		t.Error("A pod that gets traffic and has no stream should hold the verdict back, and be listed")
	}
	replica.Expect(identity.Account{}, []string{"quick", "slow"})

	slow.edit(func() { slow.unready = errors.New("draining") })
	awaitEqual(t, "the draining proxy's node to go", "quick-node", func() string { return strings.Join(replica.Nodes(), " ") })
	slow.stall.Lock()
	defer slow.stall.Unlock()
	replica.Apply(put(backend("other", "again")))
	awaitServed(t, replica, changed.Key)
}

func TestOneRejectionHoldsUpNothing(t *testing.T) {
	t.Parallel()
	good, bad := backend("good", ""), backend("bad", refusedLabel)
	cluster, replica := startSynced(t, good, bad)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	awaitServed(t, replica, good.Key)

	want := []model.Rejection{{Key: bad.Key, Hash: bad.Hash, Reason: "refused in part"}}
	if diff := cmp.Diff(want, replica.Verdict(bad.Key).Rejections); diff != "" {
		t.Errorf("Rejections (-want, +got):\n%s", diff)
	}
	good = backend("good", "new")
	replica.Apply(put(good))
	awaitServed(t, replica, good.Key)
	if diff := cmp.Diff(put(good), p.history()[1]); diff != "" {
		t.Errorf("The rejected resource should not be sent again (-want, +got):\n%s", diff)
	}

	replica.Apply(put(backend("bad", "mended")))
	if got := replica.Verdict(bad.Key).Rejections; got != nil {
		t.Errorf("The new version has the old one's rejections: %v", got)
	}
	awaitServed(t, replica, bad.Key)
	if got := slices.Concat(replica.Current().Rejections, p.Current().Rejections); len(got) > 0 {
		t.Errorf("Rejections stand after the mend: %v", got)
	}
	for side, got := range map[string][]model.Entry{"controller": replica.LastRejected().Resources, "proxy": p.LastRejected().Resources} {
		if diff := cmp.Diff([]model.Entry{bad}, got); diff != "" {
			t.Errorf("Last rejected in the %s (-want, +got):\n%s", side, diff)
		}
	}
}

func TestARejectionOutsideTheDeltaIsReported(t *testing.T) {
	t.Parallel()
	host := backend("reader", "")
	cluster, replica := startSynced(t, host)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	awaitServed(t, replica, host.Key)
	count := func() int { return len(replica.Verdict(host.Key).Rejections) }

	p.edit(func() {
		p.rejections[host.Key] = model.Rejection{Key: host.Key, Hash: host.Hash, Reason: "its Secret broke"}
	})
	replica.Apply(put(backend("secret", "broken")))
	awaitEqual(t, "the rejection", 1, count)

	p.edit(func() { clear(p.rejections) })
	replica.Apply(put(backend("secret", "mended")))
	awaitEqual(t, "its end", 0, count)
}

func TestASlowProxyGetsASnapshotAndNoQueue(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t, backends(200, "")...)
	slow, quick := startProxy(t, cluster, pod("slow"), replica.Address), startProxy(t, cluster, pod("quick"), replica.Address)
	slow.awaitServing(t, backends(200, "")...)
	awaitEqual(t, "the slow proxy's report", overview.InSync, func() overview.State { return describe(replica, "slow").State })

	slow.stall.Lock()
	replica.Apply(put(backend("backend-0", "stalls")))
	awaitEqual(t, "the stall", 2, func() int { return len(slow.history()) })
	var last []model.Entry
	for round := range 50 {
		last = backends(200, fmt.Sprint(round))
		passing := backend(fmt.Sprint("passing-", round), "")
		replica.Apply(put(append(last, passing)...))
		replica.Apply(model.Delta{Delete: []model.Key{passing.Key}})
	}
	quick.awaitServing(t, last...)
	if pending := describe(replica, "slow").Pending; pending != 200 {
		t.Errorf("%d records are kept for the slow proxy, want one for each of the 200 resources", pending)
	}

	slow.stall.Unlock()
	slow.awaitServing(t, last...)
	if history := slow.history(); len(history) != 3 || !history[2].Snapshot {
		t.Errorf("The slow proxy caught up with %d updates, want one snapshot", len(history)-2)
	}
}

// This one runs alone, so as not to starve the test that races a token's expiry.
func TestALargeConfigurationArrivesWhole(t *testing.T) {
	// The long names make even the report larger than gRPC's limit on one message, as the last resource is.
	var entries []model.Entry
	for i := range 1200 {
		entries = append(entries, backend(fmt.Sprint(strings.Repeat("n", 4000), i), ""))
	}
	entries = append(entries, backend("huge", strings.Repeat("x", 5<<20)))
	cluster, replica := startSynced(t, entries...)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	p.awaitServing(t, entries...)
	awaitEqual(t, "the report", overview.InSync, func() overview.State { return describe(replica, "a").State })
	if got := len(p.history()); got != 1 {
		t.Errorf("It was applied in %d parts, want 1", got)
	}
}

func TestRuntimeAndZoneReachTheProxy(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	for _, level := range []string{"debug", "error"} {
		replica.SetRuntime(func(runtime *wire.Runtime) { runtime.LogLevel = level })
		awaitEqual(t, "the level", level, func() string { return read(p.plane, func() string { return p.runtime.LogLevel }) })
	}
	awaitEqual(t, "the zone", "a-node-zone", func() string { return read(p.plane, func() string { return p.zone }) })
}

func TestOverview(t *testing.T) {
	t.Parallel()
	cluster, leader := startSynced(t, backend("web", ""), backend("bad", refusedLabel))
	leader.SetLeader(true)
	starting := cluster.Start(t, "second")
	p := startProxy(t, cluster, pod("a"), leader.Address, starting.Address)
	p.edit(func() { p.requests = 70 })

	build := version.String()
	want := &overview.Overview{
		Totals:      overview.Totals{Proxies: 1, ProxiesInSync: 1, Requests: 70, ServerErrors: 7},
		Controllers: []overview.Controller{{Name: "first", Version: build, Leader: true, Synced: true}, {Name: "second", Version: build}},
		Proxies: []overview.Proxy{{
			Name: "a", Node: "a-node", Version: build, State: overview.InSync, Source: "first", Rejected: 1, Requests: 70, ServerErrors: 7,
		}},
		Objects: []overview.Object{},
	}
	await.Until(t, "the overview", func() error {
		if diff := cmp.Diff(want, leader.Overview()); diff != "" {
			return errors.New(diff)
		}
		return nil
	})
	if got := starting.Overview(); got != nil {
		t.Errorf("A replica that is not synced has an overview: %+v", got)
	}
}

func describe(replica *deliverytest.Replica, name string) overview.Proxy {
	for _, proxy := range replica.Overview().Proxies {
		if proxy.Name == name {
			return proxy
		}
	}
	return overview.Proxy{}
}
