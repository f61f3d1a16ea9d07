package nginx

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/filter/metrics"
)

var metricsFeature = feature{
	title: "Metrics",
	settings: func(s *settings) {
		if m := s.flags().Metrics; m.Enabled {
			s.filters.add(metrics.Config{Export: &metrics.Export{
				Class: s.flags().ControllerClass, PerHost: m.PerHost, PerUndefinedHost: m.PerUndefinedHost,
				StatusClasses: m.StatusClasses, Exclude: m.Exclude,
				TimeBuckets: m.TimeBuckets, LengthBuckets: m.LengthBuckets, SizeBuckets: m.SizeBuckets,
				BucketFactor: m.BucketFactor, MaxBuckets: m.MaxBuckets,
			}})
		}
	},
	// The host counts, and not each route, so that the 503s of a closed route show too.
	host: func(h *host) {
		if !h.flags().Metrics.Enabled {
			return
		}
		count := &metrics.Count{Names: append([]string{h.name}, h.out.Aliases...)}
		for _, r := range h.routes {
			if object := (metrics.Object{Namespace: r.out.Origin.Namespace, Name: r.out.Origin.Name}); !slices.Contains(count.Objects, object) {
				count.Objects = append(count.Objects, object)
			}
		}
		h.filters.add(metrics.Config{Count: count})
	},
}
