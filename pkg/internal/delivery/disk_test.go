package delivery_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/model"
)

func TestARestartServesFromDiskAndCatchesUp(t *testing.T) {
	t.Parallel()
	kept, edited := backend("kept", ""), backend("edited", "new")
	cluster, replica := startSynced(t, kept, backend("edited", "old"))
	p := startProxy(t, cluster, pod("a"), replica.Address)
	awaitServed(t, replica, kept.Key)
	// This change falls into the rest after the first save, and is saved by the stop.
	replica.Apply(put(edited))
	p.awaitServing(t, kept, edited)
	p.stop()

	p = startProxy(t, cluster, p.setup)
	p.awaitServing(t, kept, edited)
	p.stop()

	added := backend("added", "")
	replica.Apply(put(added))
	p = startProxy(t, cluster, p.setup, replica.Address)
	p.awaitServing(t, kept, edited, added)
	if diff := cmp.Diff([]model.Delta{put(added)}, p.history()[1:]); diff != "" {
		t.Errorf("Deltas after the saved snapshot (-want, +got):\n%s", diff)
	}
}

func TestACorruptFileKeepsTheProxyUnready(t *testing.T) {
	t.Parallel()
	entry := backend("web", "")
	cluster, replica := startSynced(t, entry)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	p.awaitServing(t, entry)
	p.stop()
	if err := os.Truncate(p.store.Path(), 40); err != nil {
		t.Fatal(err)
	}

	p = startProxy(t, cluster, p.setup)
	p.awaitUnready(t, "corrupt")
	p.stop()
	if len(p.history()) > 0 || p.logs.FilterMessageSnippet("Cannot serve the saved configuration").Len() != 1 {
		t.Errorf("Applied %v and logged %v; want nothing applied, and the fault logged", p.history(), p.logs.All())
	}

	p = startProxy(t, cluster, p.setup, replica.Address)
	p.awaitServing(t, entry)
	p.stop()
	startProxy(t, cluster, p.setup).awaitServing(t, entry)
}

func TestTheDiskHasWhatIsInEffect(t *testing.T) {
	t.Parallel()
	readable := backend("garbled", "good")
	cluster, replica := startSynced(t, readable, backend("closed", "open"))
	p := startProxy(t, cluster, pod("a"), replica.Address)
	awaitServed(t, replica, readable.Key)

	closed := backend("closed", refusedLabel)
	for _, body := range []string{`{"endpoints":1}`, `{"endpoints":2}`} {
		replica.Apply(put(closed, model.Entry{Key: readable.Key, Hash: model.HashOf([]byte(body)), Body: []byte(body)}))
		awaitServed(t, replica, readable.Key)
	}
	p.stop()
	startProxy(t, cluster, p.setup).awaitServing(t, readable, closed)
}

func TestAFailingDiskDoesNotStopDelivery(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	awaitEqual(t, "the first save", nil, func() error { _, err := p.store.Load(); return err })
	// A folder that is not empty can be neither written to nor removed.
	obstacle := p.store.Path() + ".new"
	if err := os.MkdirAll(obstacle+"/in-the-way", 0o700); err != nil {
		t.Fatal(err)
	}

	entry := backend("web", "")
	replica.Apply(put(entry))
	p.awaitServing(t, entry)
	awaitEqual(t, "the failure to be logged", 1, func() int { return p.logs.FilterMessageSnippet("Cannot save").Len() })

	if err := os.RemoveAll(obstacle); err != nil {
		t.Fatal(err)
	}
	awaitEqual(t, "the save to be tried again", 1, func() int { entries, _ := p.store.Load(); return len(entries) })
}
