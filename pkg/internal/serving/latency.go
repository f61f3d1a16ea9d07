package serving

import (
	"context"
	"time"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
)

var changeServed = stats.Float64("lintel_change_served_seconds",
	"Time from the controller's seeing a change until every ready proxy serves it.", stats.UnitSeconds)

// LatencyView must be registered for RecordServed to count.
var LatencyView = &view.View{
	Measure:     changeServed,
	Aggregation: view.Distribution(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30),
}

// RecordServed notes that a change that was seen at the time given is now served.
func RecordServed(changed time.Time) {
	stats.Record(context.Background(), changeServed.M(time.Since(changed).Seconds()))
}
