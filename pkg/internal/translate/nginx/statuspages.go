package nginx

import (
	"net/http"
	"net/netip"
	"slices"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/respond"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	statusReadersIPv4 = &option[[]netip.Prefix]{
		name: "nginx-status-ipv4-whitelist", in: configMap, kind: value.Networks, fallback: "127.0.0.1",
		doc: "Who may read `/nginx_status`, the counts of connections, on the catch-all host.",
	}
	statusReadersIPv6 = &option[[]netip.Prefix]{
		name: "nginx-status-ipv6-whitelist", in: configMap, kind: value.Networks, fallback: "::1",
		doc: "The same for IPv6.",
	}
)

var statusPagesFeature = feature{
	title:   "Status pages",
	options: []declaration{statusReadersIPv4, statusReadersIPv6},
	host: func(h *host) {
		if !h.catchAll() {
			return
		}
		for _, in := range h.ingresses {
			if h.regex && (useRegex.get(in) || rewriteTarget.annotates(in)) {
				h.report(in.at(in.hostField(h.name)).warning("with patterns on the catch-all host, the proxy no longer answers "+
					h.flags().HealthCheckPath+" on its traffic ports, which load balancers may probe", "give the rule a host"))
			}
		}
		add := func(path string, page ...model.FilterConfig) {
			route := model.Route{Origin: model.Origin{Path: path}, Filters: append(filters(page), accesslog.Config{}).encode()}
			h.added = append(h.added, addedRoute{Route: withPath(route, model.PathPrefix, path)})
		}
		readers := append(listRules(nil, slices.Concat(statusReadersIPv4.get(h), statusReadersIPv6.get(h))), access.AddressRule{})
		add(h.flags().HealthCheckPath, respond.Config{Status: http.StatusOK, ContentType: defaultType.get(h)})
		add("/nginx_status", access.Config{Addresses: slices.Compact(readers)}, respond.Config{Status: http.StatusOK, ContentType: "text/plain", Connections: true})
	},
}
