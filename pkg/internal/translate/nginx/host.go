package nginx

import (
	"cmp"

	"lintel.dev/lintel/pkg/internal/filter/clientcert"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/snippet"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// host is one host name under construction. It is the argument of the host hook.
type host struct {
	step
	hostView
	// ingresses are those that serve the host, oldest first. Canaries and refused ones are apart.
	ingresses, canaries, refused []*ingress
	// routes come from rules and default backends, and get the route hooks.
	routes []*route
	// added are the routes that hooks add, complete as they are.
	added []addedRoute
	// filters run before a route is chosen.
	filters filters
	notes   notes
	// out gets its filters and routes last.
	out model.Host
}

// hostView is all that a route may know of its host. It is comparable, so that a route
// of a crowded host is built again only if this changes.
type hostView struct {
	name string
	// regex means that all paths are patterns, since one Ingress asked for that.
	regex bool
	// aliased means that it has other names too.
	aliased bool
	// backendTLSFrom is the Ingress whose proxy-ssl annotations are the default, if any.
	backendTLSFrom *ingress
	// takesAnyCertified means that a client needs a certificate, whatever its subject.
	takesAnyCertified bool
	// snippets is nil unless any snippet reaches the host.
	snippets *snippet.Site
}

// addedRoute competes with the rules as a location does in nginx: exact ones
// first, then patterns in the order of adding, then the longest prefix.
type addedRoute struct {
	model.Route
	// beatsPatterns is nginx's ^~: where this is the longest prefix, no pattern is tried.
	beatsPatterns bool
}

func (h *host) layers() (annotations, configMap *values) { return h.config.layers() }

func (h *hostView) catchAll() bool { return h.name == model.CatchAll }

// String names the host in a finding.
func (h *hostView) String() string {
	if h.catchAll() {
		return "the catch-all host"
	}
	return h.name
}

// close makes the whole host answer 503.
func (h *host) close(f finding.Finding) {
	h.out.Closed = cmp.Or(h.out.Closed, h.reportLoss(f, finding.Closed, h.String()+" answers 503"))
}

// hostUnit publishes the host of this name, if any Ingress has a rule for it.
type hostUnit string

func (name hostUnit) Translate(c *translate.Context) struct{} {
	h := newHost(c, string(name))
	if len(h.ingresses)+len(h.refused) == 0 && !h.catchAll() {
		for _, in := range h.canaries {
			h.report(in.at(in.hostField(h.name)).warning("no main Ingress serves "+h.name+", so this canary gets no traffic there", "create the main Ingress"))
		}
		return struct{}{}
	}
	h.claimPaths()
	h.chooseMatches()
	for _, f := range h.config.catalog.features {
		isolate(f, f.host, h, h.routes[0].ingress.key, h.close)
	}
	h.aliased = len(h.out.Aliases)+len(h.out.PatternAliases) > 0
	certificates, _ := filterOf[clientcert.Config](h.filters)
	h.takesAnyCertified = certificates.Mode == clientcert.Required && certificates.Subject == nil
	kept := h.buildRoutes()
	// A snippet's locations escape the annotations, as in nginx, but not their Ingress's RoutePolicy.
	for i := range h.added {
		if origin := h.added[i].Origin; origin.Kind == translate.Ingress {
			policy.For(c, "", policy.Target{Key: translate.Key{Kind: origin.Kind, Namespace: origin.Namespace, Name: origin.Name}}).Apply(&h.added[i].Route)
		}
	}
	h.out.Filters = h.filters.encode()
	ordered := h.orderRoutes()
	routes := make([]model.RouteText, len(ordered))
	for i, r := range ordered {
		if routes[i] = kept[r]; routes[i] == "" {
			routes[i] = c.Text(r)
		}
	}
	c.PublishHost(&h.out, routes)
	return struct{}{}
}

func newHost(c *translate.Context, name string) *host {
	h := &host{step: step{c, translate.Read(c, configUnit{})}, hostView: hostView{name: name}, out: model.Host{HostSet: hostSet, Name: name}}
	members, intruders := ingressesOn(c, name)
	for _, in := range intruders {
		h.reportIntruder(in.at(in.hostField(name)), h.String(), reservedBy(c, name))
	}
	for _, in := range members {
		switch {
		case in.canary && in.refused:
		case in.canary:
			h.canaries = append(h.canaries, in)
		case in.refused:
			h.refused = append(h.refused, in)
		default:
			h.ingresses = append(h.ingresses, in)
		}
	}
	return h
}

// hostField returns the field in which the Ingress first names a host.
func (in *ingress) hostField(name string) finding.Field {
	for _, r := range in.rules {
		switch {
		case r.host != name:
		case name == model.CatchAll:
			return r.field
		default:
			return r.field.Child("host")
		}
	}
	return "spec.defaultBackend"
}
