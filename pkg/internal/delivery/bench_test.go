package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/model"
)

// These time the stream alone, with resources of 1 KB and a data plane that only decodes them.

var benchmarkSizes = []int{5_000, 50_000}

// servedWaiter returns a function that waits until a resource is served.
func servedWaiter(replica *deliverytest.Replica) func(model.Key) {
	changed := make(chan struct{}, 1)
	replica.Notify(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	return func(key model.Key) {
		for !replica.Verdict(key).Served {
			<-changed
		}
	}
}

func BenchmarkChangeToAcknowledgement(b *testing.B) {
	for _, size := range benchmarkSizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			entries := backends(size, strings.Repeat("x", 1000))
			cluster, replica := startSynced(b, entries...)
			wait := servedWaiter(replica)
			startProxy(b, cluster, pod("a"), replica.Address)
			wait(entries[0].Key)
			for i := 0; b.Loop(); i++ {
				entry := backend("backend-0", fmt.Sprint(strings.Repeat("x", 1000), i))
				replica.Apply(put(entry))
				wait(entry.Key)
			}
		})
	}
}

func BenchmarkStartToAcknowledgement(b *testing.B) {
	for _, size := range benchmarkSizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			entries := backends(size, strings.Repeat("x", 1000))
			for b.Loop() {
				b.StopTimer()
				cluster, replica := startSynced(b, entries...)
				b.StartTimer()
				p := startProxy(b, cluster, pod("a"), replica.Address)
				servedWaiter(replica)(entries[0].Key)
				b.StopTimer()
				p.stop()
				replica.Stop()
				b.StartTimer()
			}
		})
	}
}
