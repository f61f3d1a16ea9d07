package enrollment

import (
	"context"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
)

var (
	requestsMeasure   = stats.Int64("lintel_fleet_credential_requests", "Sites' requests for a credential.", stats.UnitDimensionless)
	recoveriesMeasure = stats.Int64("lintel_fleet_recoveries", "Requests at the recovery endpoint.", stats.UnitDimensionless)
	resultKey         = tag.MustNewKey("result")

	views = []*view.View{
		{Measure: requestsMeasure, Aggregation: view.Count(), TagKeys: []tag.Key{resultKey}},
		{Measure: recoveriesMeasure, Aggregation: view.Count(), TagKeys: []tag.Key{resultKey}},
	}
)

func count(ctx context.Context, measure *stats.Int64Measure, result string) {
	// It fails only for a tag that is not printable ASCII.
	_ = stats.RecordWithTags(ctx, []tag.Mutator{tag.Upsert(resultKey, result)}, measure.M(1))
}
