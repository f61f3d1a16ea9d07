package gateway

import (
	"cmp"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/filter/metrics"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// hostUnit publishes one host name on a port: that of a listener, or a narrower one of a route.
// A route's host hands what it does not match on to wider ones, and the listener's own host is the last of those.
type hostUnit struct {
	port portUnit
	name string
}

func (u hostUnit) blank() *model.Host {
	out := &model.Host{Group: u.port.group, HostSet: u.port.name(), Name: cmp.Or(u.name, model.CatchAll)}
	// In the model a wildcard name is one label, and a wildcard alias any number.
	if strings.HasPrefix(u.name, "*") {
		out.Name, out.Aliases = "any "+u.name, []string{u.name}
	}
	return out
}

func (u hostUnit) key() model.Key { return u.blank().Key() }

func (u hostUnit) Translate(c *translate.Context) struct{} {
	listeners := translate.Read(c, groupUnit(u.port.group)).listenersFor(u.port.port, u.name)
	if len(listeners) == 0 {
		return struct{}{}
	}
	l, out := listeners[0], u.blank()
	var routes []model.RouteText
	switch {
	case l.protocol != gatewayv1.TLSProtocolType:
		routes = u.routes(c, out, listeners)
	case l.badCertificate.none():
		// Without a certificate the stream would pass TLS through.
		out.Stream = streamOf(c, l, u.name)
	}
	own, shared := u.name == l.hostname, u.port.group == ""
	if !own && out.Stream == nil && len(routes) == 0 {
		return struct{}{}
	}
	// On the Ingress proxies, what no route takes is left to the Ingresses.
	out.FallThrough = !own || shared

	if out.Stream != nil || l.protocol == gatewayv1.HTTPSProtocolType {
		for _, each := range listeners {
			u.addCertificates(c, out, each)
		}
	}
	if l.secure() && (!shared || l.clients.required) {
		out.TLS.Realm = cmp.Or(l.hostname, model.CatchAll)
	}
	if l.clients != (clientValidation{}) {
		out.TLS.ClientAuthorities, out.TLS.RequireClient = sendAuthorities(c, u.port.group, l.clients.authorities), l.clients.required
	}
	c.PublishHost(out, routes)
	return struct{}{}
}

func (u hostUnit) addCertificates(c *translate.Context, out *model.Host, l *listener) {
	for _, secret := range l.certificates {
		out.TLS.Certificates = append(out.TLS.Certificates, sendKeyPair(c, u.port.group, secret))
		if u.name == l.hostname {
			translate.Keep(c, presentedCertificate{
				Host: cmp.Or(l.hostname, "*"), Secret: secret, User: l.owner, Field: l.field.Child("tls.certificateRefs"),
			})
		}
	}
}

// presentedCertificate records a certificate as in use. It is a unit so that a renewal leaves the host alone.
type presentedCertificate translate.Certificate

func (u presentedCertificate) Translate(c *translate.Context) struct{} {
	if u.Leaf = translate.Read(c, keyPairUnit(u.Secret)).leaf; u.Leaf != nil {
		c.Present(translate.Certificate(u))
	}
	return struct{}{}
}

// routes returns those of the host, and gives it the filter that counts them.
func (u hostUnit) routes(c *translate.Context, out *model.Host, listeners []*listener) []model.RouteText {
	var drafts []draftUnit
	count := &metrics.Count{Names: []string{cmp.Or(u.name, model.CatchAll)}}
	for _, l := range listeners {
		for _, rt := range routesFor(c, l, u.name) {
			count.Objects = append(count.Objects, metrics.Object{Namespace: rt.key.Namespace, Name: rt.key.Name})
			for _, r := range rt.rules {
				for i := range r.matches {
					drafts = append(drafts, draftUnit{l, rt, r, &r.matches[i]})
				}
			}
		}
	}
	slices.SortStableFunc(drafts, func(a, b draftUnit) int {
		if order := slices.Compare(b.match.rank[:], a.match.rank[:]); order != 0 {
			return order
		}
		return routesByAge(a.route, b.route)
	})
	routes := make([]model.RouteText, len(drafts))
	for i, d := range drafts {
		if c.Crowded(len(drafts)) {
			routes[i] = translate.Read(c, d)
		} else {
			routes[i] = d.Translate(c)
		}
	}
	if c.Options().Metrics.Enabled && len(drafts) > 0 {
		out.Filters = []model.Filter{model.NewFilter(metrics.Config{Count: count})}
	}
	return routes
}
