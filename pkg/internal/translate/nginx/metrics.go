package nginx

import "lintel.dev/lintel/pkg/internal/filter/metrics"

var metricsFeature = feature{
	title: "Metrics",
	settings: func(s *settings) {
		if export := s.flags().MetricsExport(); export != nil {
			s.filters.add(metrics.Config{Export: export})
		}
	},
	// The host counts, and not each route, so that the 503s of a closed route show too.
	host: func(h *host) {
		if !h.flags().Metrics.Enabled {
			return
		}
		count := &metrics.Count{Names: append([]string{h.name}, h.out.Aliases...)}
		counted := map[metrics.Object]bool{}
		for _, r := range h.routes {
			if object := (metrics.Object{Namespace: r.out.Origin.Namespace, Name: r.out.Origin.Name}); !counted[object] {
				count.Objects, counted[object] = append(count.Objects, object), true
			}
		}
		h.filters.add(metrics.Config{Count: count})
	},
}
