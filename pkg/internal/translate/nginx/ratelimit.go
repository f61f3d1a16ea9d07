package nginx

import (
	"net/netip"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/ratelimit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	limitRPS = &option[int]{
		name: "limit-rps", in: annotation, kind: value.Int, onError: refuseIngress,
		doc: "Requests a second for each client, over all paths of the Ingress and on each proxy. Those beyond the burst are refused, and none is delayed.",
	}
	limitRPM = &option[int]{
		name: "limit-rpm", in: annotation, kind: value.Int, onError: refuseIngress,
		doc: "Requests a minute for each client, drained steadily. Otherwise as `limit-rps`.",
	}
	limitBurst = &option[int]{
		name: "limit-burst-multiplier", in: annotation, kind: value.Count, fallback: "5",
		doc: "A client may be this many times `limit-rps` or `limit-rpm` ahead of the rate.",
	}
	limitConnections = &option[int]{
		name: "limit-connections", in: annotation, kind: value.Int, onError: refuseIngress,
		doc: "Requests in flight for each client, over all paths of the Ingress and on each proxy. An open WebSocket counts.",
	}
	limitAllowlist = &option[[]netip.Prefix]{
		name: "limit-allowlist", alias: "limit-whitelist", in: annotation, kind: value.Networks, onError: refuseIngress,
		doc: "Clients that the three limits do not apply to.",
	}
	limitKey = &option[model.Template]{
		name: "limit-conn-zone-variable", in: configMap, kind: value.Template, fallback: "$binary_remote_addr",
		doc: "What tells clients apart, for all three limits. A request for which it is empty is not limited.",
	}
	limitRequestStatus = &option[int]{
		name: "limit-req-status-code", in: configMap, kind: value.Between(400, 599), fallback: "503",
		doc: "The status of a request over `limit-rps` or `limit-rpm`.",
	}
	limitConnectionStatus = &option[int]{
		name: "limit-conn-status-code", in: configMap, kind: value.Between(400, 599), fallback: "503",
		doc: "The status of a request over `limit-connections`.",
	}
)

var rateLimitFeature = feature{
	title:    "Rate and connection limits",
	protects: true,
	options:  []declaration{limitRPS, limitRPM, limitBurst, limitConnections, limitAllowlist, limitKey, limitRequestStatus, limitConnectionStatus},
	settings: func(s *settings) {
		if len(limitKey.get(s)) == 0 {
			s.report(limitKey.on(s).warning("it is empty, so no request is ever limited", "remove it"))
		}
	},
	ingress: func(in *ingress) {
		for _, limit := range []*option[int]{limitRPS, limitRPM, limitConnections} {
			if limit.get(in) < 0 {
				in.report(limit.on(in).warning("a negative number sets no limit", "write a positive one, or remove it"))
			}
		}
		limits := limitsOf(in)
		if len(limits.Rates) == 0 {
			warnIdle(in, "without "+limitRPS.name+" or "+limitRPM.name, limitBurst)
		}
		if limits.Empty() {
			warnIdle(in, "without a limit", limitAllowlist)
		}
	},
	route: func(r *route) {
		if limits := limitsOf(r.ingress); !limits.Empty() {
			r.filters.add(limits)
		}
	},
}

func limitsOf(in *ingress) (limits ratelimit.Config) {
	limit := func(of, status *option[int]) ratelimit.Limit {
		return ratelimit.Limit{
			Zone: of.name + " of " + in.key.String(), Key: limitKey.get(in), Exempt: limitAllowlist.get(in), Status: status.get(in),
		}
	}
	rate := func(of *option[int], per time.Duration) {
		if requests := of.get(in); requests > 0 {
			burst := requests * limitBurst.get(in)
			limits.Rates = append(limits.Rates, ratelimit.Rate{
				Limit: limit(of, limitRequestStatus), Requests: requests, Per: per, Burst: burst, Undelayed: burst,
			})
		}
	}
	rate(limitRPS, time.Second)
	rate(limitRPM, time.Minute)
	if most := limitConnections.get(in); most > 0 {
		limits.Connections = []ratelimit.Connections{{Limit: limit(limitConnections, limitConnectionStatus), Max: most}}
	}
	return limits
}
