package rollout

import (
	"math"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// pool adds up the traffic of several sites. Each site's earlier rates weigh as
// much as its later traffic. Plain sums would show a rise whenever a site that
// always has many errors got busier, or merely reported first.
func pool(reports []*v1alpha1.Traffic) (before, after v1alpha1.Counts) {
	var weight, serverErrors, notFound, tlsFailures float64
	for _, report := range reports {
		after = after.Plus(report.After)
		if report.Before.Requests <= 0 || report.After.Requests <= 0 {
			continue
		}
		before = before.Plus(v1alpha1.Counts{Requests: report.Before.Requests})
		scale := float64(report.After.Requests) / float64(report.Before.Requests)
		weight += float64(report.After.Requests)
		serverErrors += scale * float64(report.Before.ServerErrors)
		notFound += scale * float64(report.Before.NotFound)
		tlsFailures += scale * float64(report.Before.TLSFailures)
	}
	if weight > 0 {
		share := func(errors float64) int64 {
			return int64(math.Round(min(min(errors/weight, 1)*float64(before.Requests), math.MaxInt64/2)))
		}
		before.ServerErrors, before.NotFound, before.TLSFailures = share(serverErrors), share(notFound), share(tlsFailures)
	}
	return before, after
}
