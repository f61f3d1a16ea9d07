package nginx

import (
	"lintel.dev/lintel/pkg/internal/filter/compress"
	"lintel.dev/lintel/pkg/internal/filter/limitrate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var kibibytes = value.Refine(value.Count, "KiB", "a number of KiB with no unit, such as 512", func(n int) (int64, error) { return int64(n) << 10, nil })

var (
	limitRate = &option[int64]{
		name: "limit-rate", in: both, kind: kibibytes, fallback: "0",
		doc: "The most KiB a second at which each response is sent; 0 is no cap. It needs `proxy-buffering`.",
	}
	limitRateAfter = &option[int64]{
		name: "limit-rate-after", in: both, kind: kibibytes, fallback: "0",
		doc: "The KiB of each response that are sent at full speed before `limit-rate` applies.",
	}
)

var limitRateFeature = feature{
	title:   "Speed of responses",
	options: []declaration{limitRate, limitRateAfter},
	route: func(r *route) {
		rate, buffered := limitRate.get(r), r.out.Transport.BufferResponse
		if rate == 0 && !buffered {
			return
		}
		if !buffered && !r.ingress.builtin() {
			r.report(limitRate.on(r).warning("it has no effect where proxy-buffering is off", `set proxy-buffering to "on"`))
		}
		// With no rate of its own, the filter is there for the backend's X-Accel-Limit-Rate.
		r.filters.add(limitrate.Config{BytesPerSecond: rate, After: limitRateAfter.get(r)})
		if config := globalCompression(r); rate > 0 && config != (compress.Config{}) {
			// The cap is on the bytes that travel, so the route must compress them first.
			r.filters.add(config)
		}
	},
}
