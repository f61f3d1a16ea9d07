package work

import (
	"context"
	"strings"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"

	"lintel.dev/lintel/pkg/internal/apply"
)

var (
	events = stats.Int64("lintel_agent_bundle_events", "What became of requests and of drift.", stats.UnitDimensionless)
	writes = stats.Int64("lintel_agent_object_writes", "Objects of Bundles that were created, updated or pruned.", stats.UnitDimensionless)

	reasonKey = tag.MustNewKey("reason")
	actionKey = tag.MustNewKey("action")

	views = []*view.View{
		{Measure: events, Aggregation: view.Count(), TagKeys: []tag.Key{reasonKey}},
		{Measure: writes, Aggregation: view.Count(), TagKeys: []tag.Key{actionKey}},
	}
)

// Recording fails only for a tag that is not printable ASCII.

func recordEvent(ctx context.Context, reason string) {
	_ = stats.RecordWithTags(ctx, []tag.Mutator{tag.Upsert(reasonKey, reason)}, events.M(1))
}

func recordWrite(ctx context.Context, action apply.Action) {
	_ = stats.RecordWithTags(ctx, []tag.Mutator{tag.Upsert(actionKey, strings.ToLower(string(action)))}, writes.M(1))
}
