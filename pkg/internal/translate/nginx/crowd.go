package nginx

import (
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// buildRoutes runs the route hooks. For a crowded host, it returns the encoding of each route too.
func (h *host) buildRoutes() map[*model.Route]model.RouteText {
	// Snippets amend a route with the help of the host's own unit.
	if !h.c.Crowded(len(h.routes)) || h.snippets != nil {
		for _, r := range h.routes {
			r.build()
		}
		return nil
	}
	texts := make(map[*model.Route]model.RouteText, len(h.routes))
	for i, r := range h.routes {
		built := translate.Read(h.c, routeUnit{h.hostView, r.ingress, r.path, r.canary, r.out.Match.Path, r.out.Closed})
		h.routes[i], texts[&built.out] = &built.route, built.text
	}
	return texts
}

// routeUnit builds one route of a crowded host. It is named by all that the host has
// decided for the route, and by one version of an Ingress, so an edit makes a new unit.
type routeUnit struct {
	host    hostView
	ingress *ingress
	path    *rulePath
	canary  alternative
	match   model.PathMatch
	closed  string
}

// builtRoute is the result of a routeUnit. Nobody may change it.
type builtRoute struct {
	route
	text model.RouteText
}

func (u routeUnit) Translate(c *translate.Context) *builtRoute {
	r := newRoute(step{c, u.ingress.config}, &u.host, u.ingress, u.path)
	r.canary, r.out.Match.Path, r.out.Closed = u.canary, u.match, u.closed
	r.build()
	r.c = nil
	return &builtRoute{*r, c.Text(&r.out)}
}
