package site

import (
	"context"
	"time"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

const sweepPeriod = time.Second

var (
	sitesMeasure = stats.Int64("lintel_fleet_sites", "Sites, by state.", stats.UnitDimensionless)
	stateKey     = tag.MustNewKey("state")
	sitesView    = &view.View{Measure: sitesMeasure, Aggregation: view.LastValue(), TagKeys: []tag.Key{stateKey}}
)

// sweep enqueues the sites that have fallen silent, and counts all. So a heartbeat costs no reconcile.
func (r *Reconciler) sweep(ctx context.Context, enqueue func(types.NamespacedName)) {
	now := time.Now()
	counts := map[string]int64{"waiting": 0, "online": 0, "unready": 0, "silent": 0, "revoked": 0}
	namespaces := map[string]bool{}
	sites, _ := r.sites.List(labels.Everything()) // A lister's List cannot fail.
	for _, site := range sites {
		counts[stateOf(site)]++
		namespace, key := site.HubNamespace(), types.NamespacedName{Name: site.Name}
		namespaces[namespace] = true
		if awaitsHeartbeat(site) && r.heartbeats.of(namespace, now).overdue(now) && r.IsLeaderFor(key) {
			enqueue(key)
		}
	}
	r.heartbeats.keepOnly(namespaces)
	for state, count := range counts {
		// It fails only for a tag that is not printable ASCII.
		_ = stats.RecordWithTags(ctx, []tag.Mutator{tag.Upsert(stateKey, state)}, sitesMeasure.M(count))
	}
}

func stateOf(site *v1alpha1.Site) string {
	switch {
	case !site.IsWelcome():
		return "revoked"
	case !site.IsMember():
		return "waiting"
	case site.IsOnline():
		return "online"
	case awaitsHeartbeat(site):
		return "unready"
	default:
		return "silent"
	}
}
