package nginx

import (
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// reportCanary says what an attached canary does that its author may not expect.
func (h *host) reportCanary(alt alternative, main *route) {
	in, at := alt.ingress, alt.ingress.at(alt.path.field)
	for name, own := range in.annotations.written {
		e := h.config.catalog.annotations[name]
		// Rollout tools copy the main Ingress's annotations, which is no mistake.
		copied := own.text == main.ingress.annotations.written[name].text
		if !copied && e.scope != perBackend && !strings.HasPrefix(name, "canary") && !strings.HasPrefix(name, "proxy-ssl-") && !strings.HasPrefix(name, "auth-tls-") {
			h.report(in.at(own.field).warning("it has no effect on a canary, whose traffic follows the annotations of "+main.ingress.key.String(), "set it there"))
		}
	}
	if in.key.Namespace != main.ingress.key.Namespace {
		h.reportReach(at, []*ingress{main.ingress}, "some traffic of "+h.String()+" goes to a canary in another namespace", "")
	}

	service := main.path.service
	for _, user := range ingressesUnder(h.c, byService, translate.Term{Namespace: service.namespace, Name: service.name}) {
		for _, r := range user.rules {
			leads := slices.ContainsFunc(r.paths, func(p *rulePath) bool { return p.service == service })
			if leads && !user.canary && !slices.Contains(in.hosts(), r.host) {
				h.report(at.differing().warning(
					fmt.Sprintf("ingress-nginx also splits the traffic of %s, which has the same main Service; Lintel keeps a canary to the hosts that it names", r.host),
					"add a rule for that host if it is to be split too"))
				return
			}
		}
	}
}

// reportSpill says that a canary splits a path which it does not name, because that has the same main backend.
func (h *host) reportSpill(alt alternative, r *route) {
	const fix = "give that path a Service of its own if it is not to be split"
	h.report(alt.ingress.at(alt.path.field).warning(
		fmt.Sprintf("it also splits %s on %s, which has the same main Service", value.Quote(r.path.text), h), fix))
	h.report(r.ingress.at(r.path.field).warning(
		fmt.Sprintf("the canary %s splits this path too, since it attaches to the Service", alt.ingress.key), fix))
}
