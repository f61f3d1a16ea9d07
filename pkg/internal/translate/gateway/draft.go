package gateway

import (
	"net/http"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/filter/forwarded"
	"lintel.dev/lintel/pkg/internal/filter/mirror"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// draft is one match of one rule on one listener, on its way to being a route of the model.
type draft struct {
	c        *translate.Context
	listener *listener
	route    *route
	rule     *rule
	match    match

	out model.Route
}

// draftUnit builds and encodes a draft. It is named by what never changes, so an edit makes a new unit.
type draftUnit struct {
	listener *listener
	route    *route
	rule     *rule
	match    *match
}

func (u draftUnit) Translate(c *translate.Context) model.RouteText {
	d := &draft{c: c, listener: u.listener, route: u.route, rule: u.rule, match: *u.match}
	return c.Text(new(d.build()))
}

// group names the proxies that serve the route. What it refers to must be published to them.
func (d *draft) group() string { return d.listener.gateway.group }

func (d *draft) build() model.Route {
	d.out = model.Route{Match: d.match.Match, Origin: d.route.origin(d.rule, d.match.field), Transport: d.rule.transport}
	d.out.Origin.Path = d.match.Path.Value
	if d.rule.broken {
		return model.Route{Match: d.out.Match, Origin: d.out.Origin, Backends: []model.RouteBackend{d.failure(0)}}
	}
	effect := d.policies()
	for _, backend := range d.rule.backends {
		d.out.Backends = append(d.out.Backends, d.use(backend, effect.HealthCheck()))
	}
	if len(d.out.Backends) == 0 {
		d.out.Backends = []model.RouteBackend{d.failure(0)}
	}
	filters := append(d.configure(d.rule.filters), forwarded.Config{})
	if d.route.key.Kind == translate.GRPCRoute || slices.ContainsFunc(d.rule.backends, func(backend backendRef) bool { return backend.http2 }) {
		filters = append(filters, bodylimit.Config{MaxBytes: maxKeptBody, OnlyHTTP1: true})
	}
	d.out.Filters = encode(filters)
	effect.Apply(&d.out)
	return d.out
}

// policies returns what RoutePolicies do to the route. A Gateway's sections are its own listeners, not those of its sets.
func (d *draft) policies() *policy.Effect {
	gateway := policy.Target{Key: d.listener.gateway.key}
	if d.listener.owner == gateway.Key {
		gateway.Section = string(d.listener.name)
	}
	return policy.For(d.c, d.group(), policy.Target{Key: d.route.key, Section: d.rule.name}, gateway)
}

func (rt *route) origin(r *rule, field finding.Field) model.Origin {
	origin := model.Origin{Kind: rt.key.Kind, Namespace: rt.key.Namespace, Name: rt.key.Name, Field: string(field)}
	if len(r.backends) > 0 {
		origin.Service, origin.ServicePort = r.backends[0].service.Name, strconv.Itoa(int(r.backends[0].port))
	}
	return origin
}

// maxKeptBody bounds what one request can put on the proxy's disk. Its body is
// kept for a mirror, and on its way from an HTTP/1 client to an HTTP/2 backend.
const maxKeptBody = 100 << 20

func (d *draft) configure(filters []filter) []model.FilterConfig {
	var configs []model.FilterConfig
	for _, f := range filters {
		if config := f(d); config != nil {
			configs = append(configs, config)
		}
	}
	if slices.ContainsFunc(configs, func(config model.FilterConfig) bool { return config.Kind() == mirror.Config{}.Kind() }) {
		configs = append(configs, bodylimit.Config{MaxBytes: maxKeptBody})
	}
	return configs
}

func encode(configs []model.FilterConfig) []model.Filter {
	var filters []model.Filter
	for _, config := range configs {
		filters = append(filters, model.NewFilter(config))
	}
	return filters
}

// failure answers a share of the requests with 500, or with what a gRPC client reads as UNAVAILABLE.
func (d *draft) failure(weight uint32) model.RouteBackend {
	if d.route.key.Kind == translate.GRPCRoute {
		return model.RouteBackend{Status: http.StatusServiceUnavailable, Weight: weight}
	}
	return model.RouteBackend{Status: http.StatusInternalServerError, Weight: weight}
}

func (d *draft) use(backend backendRef, check policy.Check) model.RouteBackend {
	transport, usable := d.transportTo(backend, d.out.Transport)
	if !usable {
		return d.failure(backend.weight)
	}
	unit := backendUnit{group: d.group(), servicePort: backend.servicePort}
	if check != (policy.Check{}) {
		unit.check = healthCheck{check, transport.Protocol, transport.TLS != nil}
	}
	use := model.RouteBackend{Name: useBackend(d.c, unit), Weight: backend.weight, Filters: encode(d.configure(backend.filters))}
	if transport.Protocol != d.out.Transport.Protocol || transport.TLS != nil {
		use.Transport = &transport
	}
	return use
}

// transportTo adapts a transport to a backend. It reports false where TLS is called for and cannot be had as asked.
func (d *draft) transportTo(backend backendRef, transport model.Transport) (model.Transport, bool) {
	if backend.http2 || d.route.key.Kind == translate.GRPCRoute {
		transport.Protocol = model.BackendHTTP2
	}
	secure, g := backend.tls, d.listener.gateway
	if backend.broken || secure == nil {
		return transport, !backend.broken
	}
	if !secure.rejected.none() || !g.badClientCertificate.none() {
		return transport, false
	}
	transport.TLS = new(secure.config)
	if secure.ownAuthorities {
		transport.TLS.Secret = sendAuthorities(d.c, g.group, authoritiesUnit{owner: secure.key})
	}
	if g.clientCertificate != (translate.Key{}) {
		transport.TLS.ClientSecret = sendKeyPair(d.c, g.group, g.clientCertificate)
	}
	return transport, true
}
