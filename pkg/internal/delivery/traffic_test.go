package delivery_test

import (
	"testing"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
)

func TestCountsOutlastAProxyAndAHost(t *testing.T) {
	cluster := deliverytest.NewCluster(t)
	replica := cluster.Start(t, "replica")
	settings := model.Encode(&model.Settings{})
	replica.Apply(model.Delta{Snapshot: true, Put: []model.Entry{settings}})
	total := func() tally.Counts {
		for _, host := range replica.Overview().Traffic.Hosts {
			if host.Name == "shop.test" {
				return host.Counts
			}
		}
		return tally.Counts{}
	}

	first := startProxy(t, cluster, pod("first"), replica.Address)
	first.traffic.Hold(&model.Host{Name: "shop.test"})
	first.traffic.Publish()
	first.traffic.Count([]byte("shop.test"), "", tally.ServerError)
	awaitEqual(t, "the first proxy's counts", tally.Counts{Requests: 1, ServerErrors: 1}, total)
	first.stop()

	// This one has never had the host.
	second := startProxy(t, cluster, pod("second"), replica.Address)
	second.awaitServing(t, settings)
	second.traffic.Count([]byte("shop.test"), "", tally.NotFound)
	awaitEqual(t, "the sum", tally.Counts{Requests: 2, ServerErrors: 1, NotFound: 1}, total)
}
