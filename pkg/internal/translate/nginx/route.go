package nginx

import (
	"cmp"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// route is one path under construction. It is the argument of the route hook.
type route struct {
	step
	host *hostView
	// ingress is whose annotations apply. It is never nil, but may be builtin.
	ingress *ingress
	// path has no Service where the controller's default backend answers.
	path *rulePath
	// canary is that of its Service on this host, or zero.
	canary alternative
	// check is what a RoutePolicy asks of its backends.
	check policy.Check

	filters filters
	notes   notes
	// out has its match and origin from the start, and gets its filters last.
	out model.Route
}

func (r *route) layers() (annotations, configMap *values) { return r.ingress.layers() }

// bare reports whether this is the catch-all's root from no rule, which takes no rewrite and no redirect.
func (r *route) bare() bool { return len(r.ingress.rules) == 0 }

// backendFor returns the backend through which the route reaches a Service.
func (r *route) backendFor(service servicePort) backendUnit {
	u := backendUnit{service: service}
	if r.check != (policy.Check{}) {
		u.check, u.protocol = r.check, r.protocol()
	}
	return u
}

// servedByService reports whether the first backend is the path's own Service, and no default backend.
func (r *route) servedByService() bool {
	return len(r.out.Backends) > 0 && r.out.Backends[0].Name == r.backendFor(r.path.service).name()
}

// close makes this one route answer 503.
func (r *route) close(f finding.Finding) {
	r.out.Closed = cmp.Or(r.out.Closed, r.reportLoss(f, finding.Closed, "the routes concerned answer 503"))
}

func (h *host) newRoute(in *ingress, p *rulePath) *route {
	return newRoute(h.step, &h.hostView, in, p)
}

func newRoute(s step, host *hostView, in *ingress, p *rulePath) *route {
	return &route{step: s, host: host, ingress: in, path: p, out: model.Route{
		Closed: in.closed,
		Origin: model.Origin{
			Kind: in.key.Kind, Namespace: in.key.Namespace, Name: in.key.Name, Field: string(p.field),
			Path: p.text, Service: p.service.name, ServicePort: p.service.port,
		},
	}}
}

func (r *route) build() {
	var effect *policy.Effect
	if !r.ingress.builtin() {
		effect = policy.For(r.c, "", policy.Target{Key: r.ingress.key})
	}
	r.check = effect.HealthCheck()
	for _, f := range r.config.catalog.features {
		if r.out.Closed == "" {
			isolate(f, f.route, r, r.ingress.key, r.close)
		}
	}
	if r.out.Closed != "" {
		r.out = model.Route{Match: r.out.Match, Origin: r.out.Origin, Closed: r.out.Closed}
		return
	}
	r.out.Filters = r.filters.encode()
	effect.Apply(&r.out)
}
