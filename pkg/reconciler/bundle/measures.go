package bundle

import (
	"context"
	"errors"

	"go.opencensus.io/metric/metricdata"
	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
	"k8s.io/apimachinery/pkg/labels"

	listers "lintel.dev/lintel/pkg/client/fleet/listers/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/gauge"
)

var (
	turns     = stats.Int64("lintel_fleet_rollout_events", "Turns that rollouts took, such as RolledBack.", stats.UnitDimensionless)
	writes    = stats.Int64("lintel_fleet_assignment_writes", "Attempts to write an Assignment.", stats.UnitDimensionless)
	reasonKey = tag.MustNewKey("reason")
	resultKey = tag.MustNewKey("result")
	views     = []*view.View{
		{Measure: turns, Aggregation: view.Count(), TagKeys: []tag.Key{reasonKey}},
		{Measure: writes, Aggregation: view.Count(), TagKeys: []tag.Key{resultKey}},
	}
)

func registerViews() error { return view.Register(views...) }

func recordTurn(ctx context.Context, reason string) { countOne(ctx, turns, reasonKey, reason) }

func recordWrite(ctx context.Context, err error) {
	result := "error"
	switch {
	case err == nil:
		result = "ok"
	case errors.Is(err, errFaulty):
		result = "invalid"
	case outdated(err):
		result = "conflict"
	}
	countOne(ctx, writes, resultKey, result)
}

func countOne(ctx context.Context, measure *stats.Int64Measure, key tag.Key, value string) {
	// It fails only for a tag that is not printable ASCII.
	_ = stats.RecordWithTags(ctx, []tag.Mutator{tag.Upsert(key, value)}, measure.M(1))
}

// gauges are the Bundles' status.
type gauges struct{ bundles listers.BundleLister }

func (g gauges) Read() []*metricdata.Metric {
	state := gauge.New("lintel_fleet_bundle_state", "1, with the reason of the Bundle's condition Ready.", "bundle", "reason")
	revision := gauge.New("lintel_fleet_bundle_revision", "The Bundle's newest revision, and its last good one.", "bundle", "which")
	sites := gauge.New("lintel_fleet_bundle_sites", "The Bundle's sites.", "bundle", "state")
	bundles, _ := g.bundles.List(labels.Everything()) // A cache does not fail.
	for _, bundle := range bundles {
		name, status := bundle.Name, &bundle.Status
		state.Set(1, name, status.Ready().Reason)
		revision.Set(status.Revision, name, "newest")
		revision.Set(status.GoodRevision, name, "good")
		sites.Set(int64(status.Sites.Selected), name, "selected")
		sites.Set(int64(status.Sites.Updated), name, "updated")
		sites.Set(int64(status.Sites.Failed), name, "failed")
		sites.Set(int64(status.Sites.Offline), name, "offline")
	}
	return []*metricdata.Metric{state.Metric, revision.Metric, sites.Metric}
}
