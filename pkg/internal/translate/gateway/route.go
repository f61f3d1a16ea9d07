package gateway

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// route is a route of any kind that names a parent of ours, with its references resolved. Nobody may change it.
type route struct {
	key       translate.Key
	object    translate.Object
	hostnames []string
	parents   []parent
	// listeners are all that it attaches to, each once.
	listeners []*listener
	rules     []*rule

	// badReference and badRule are the first of their kinds. If every rule is bad, it is rejected.
	badReference, badRule, rejected problem
	missingService                  bool
}

// parent is a parentRef that names a Gateway of ours, or one of its ListenerSets.
type parent struct {
	ref     gatewayv1.ParentReference
	gateway *gateway
	refusal problem
}

// routeUnit reads a route. Its result is nil unless that names a parent of ours.
type routeUnit translate.Key

func (u routeUnit) Translate(c *translate.Context) *route {
	key := translate.Key(u)
	object, err := translate.Get[translate.Object](c, key)
	if err != nil {
		return nil
	}
	spec := specOf(object)
	rt := &route{key: key, object: object, hostnames: spec.hostnames}
	for i, ref := range spec.ParentRefs {
		if owner, known := parentKey(ref, key.Namespace); known {
			if g := gatewayOf(c, owner); g != nil {
				refusal := rt.attach(c, ref, owner, g.listenersOf(owner)).at(finding.Field("spec.parentRefs").Index(i))
				rt.parents = append(rt.parents, parent{ref, g, refusal})
			}
		}
	}
	if len(rt.parents) == 0 {
		return nil
	}
	r := reporterOf(c, key, object)
	if scope := spec.UseDefaultGateways; scope != "" && scope != gatewayv1.GatewayDefaultScopeNone {
		r.warn("spec.useDefaultGateways", "default Gateways are not supported, so it attaches only to its parentRefs", "name each Gateway there")
	}
	for i, name := range rt.hostnames {
		if name != "" && !validHostname(name) {
			rt.listeners = nil
			rt.rejected = invalid(gatewayv1.RouteReasonUnsupportedValue, finding.Field("spec.hostnames").Index(i),
				"write a DNS name, with * only as its first label", "%q is not a host name", name)
			r.report(rt.rejected, finding.Refused)
		}
	}
	ruleReader{r, rt}.readRules(spec)
	return rt
}

// attach adds the listeners that a parentRef leads to, or says why there are none.
func (rt *route) attach(c *translate.Context, ref gatewayv1.ParentReference, owner translate.Key, listeners []*listener) problem {
	listeners = slices.DeleteFunc(listeners, func(l *listener) bool {
		return ref.SectionName != nil && *ref.SectionName != l.name || ref.Port != nil && *ref.Port != int32(l.port.Number)
	})
	if len(listeners) == 0 {
		return unresolved(gatewayv1.RouteReasonNoMatchingParent, "", "correct sectionName or port", "%s has no such listener in use", owner)
	}
	if listeners = slices.DeleteFunc(listeners, func(l *listener) bool { return !l.admits(c, rt.key) }); len(listeners) == 0 {
		return unresolved(gatewayv1.RouteReasonNotAllowedByListeners, "", "check the listener's protocol and allowedRoutes",
			"no listener of %s takes a %s from this namespace", owner, rt.key.Kind)
	}
	if listeners = slices.DeleteFunc(listeners, func(l *listener) bool { return len(rt.namesOn(l)) == 0 }); len(listeners) == 0 {
		return unresolved(gatewayv1.RouteReasonNoMatchingListenerHostname, "", "correct spec.hostnames", "no listener of %s has any of its host names", owner)
	}
	for _, l := range listeners {
		if !slices.Contains(rt.listeners, l) {
			rt.listeners = append(rt.listeners, l)
		}
	}
	return problem{}
}

// namesOn returns the host names that the route has on a listener.
func (rt *route) namesOn(l *listener) []string {
	var names []string
	for _, own := range rt.hostnames {
		if name, common := intersect(own, l.hostname); common {
			names = append(names, name)
		}
	}
	return names
}

// routesFor returns the routes that have exactly this name on a listener: in
// groups by the name that they wrote, narrowest first, and in each oldest first.
func routesFor(c *translate.Context, l *listener, name string) []*route {
	written := []string{name}
	if name == l.hostname {
		written = coveringNames(name)
	}
	var all []*route
	seen := map[*route]bool{}
	for _, hostname := range written {
		start := len(all)
		for _, kind := range l.routeKinds {
			for _, key := range c.Lookup(routesByParentAndHostname[kind], termOf(l.owner, hostname)) {
				if rt := translate.Read(c, routeUnit(key)); rt != nil && !seen[rt] && slices.Contains(rt.listeners, l) {
					all, seen[rt] = append(all, rt), true
				}
			}
		}
		slices.SortFunc(all[start:], routesByAge)
	}
	return all
}

func routesByAge(a, b *route) int { return cmp.Or(byAge(a.object, b.object), a.key.Compare(b.key)) }

func claimRoute(c *translate.Context, key translate.Key) {
	rt := translate.Read(c, routeUnit(key))
	if rt == nil {
		return
	}
	r, status := reporterOf(c, key, rt.object), &gatewayv1.RouteStatus{}
	for _, p := range rt.parents {
		r.report(p.refusal, finding.Closed)
		conditions := []metav1.Condition{r.holds(accepted, cmp.Or(p.refusal, rt.rejected)), r.holds(resolvedRefs, rt.badReference)}
		if partly := rt.badRule; !partly.none() && cmp.Or(p.refusal, rt.rejected).none() {
			// The specification prescribes the start of the message.
			partly.field, partly.message = "", "Dropped Rule "+string(partly.field)+": "+partly.message
			conditions = append(conditions, r.condition(string(gatewayv1.RouteConditionPartiallyInvalid), metav1.ConditionTrue, partly))
		}
		status.Parents = append(status.Parents, gatewayv1.RouteParentStatus{
			ParentRef: p.ref, ControllerName: gatewayv1.GatewayController(c.Options().GatewayController), Conditions: conditions,
		})
	}
	c.Claim(translate.Claim{Object: rt.object, Keys: rt.serve(c), MissingService: rt.missingService, Status: status})
}

// serve keeps the route's hosts, and returns the keys that may serve it.
func (rt *route) serve(c *translate.Context) []model.Key {
	var keys []model.Key
	for _, l := range rt.listeners {
		port := l.portUnit()
		if rt.key.Kind == translate.TCPRoute || rt.key.Kind == translate.UDPRoute {
			keys = append(keys, port.key())
		} else {
			for _, name := range rt.namesOn(l) {
				translate.Keep(c, hostUnit{port, name})
				keys = append(keys, hostUnit{port, name}.key())
			}
		}
		for _, r := range rt.rules {
			for _, b := range r.backends {
				keys = append(keys, model.Key{Kind: model.KindBackend, Group: port.group, Name: backendUnit{servicePort: b.servicePort}.name()})
			}
		}
	}
	return keys
}

// GatewaysOf returns our Gateways that accept a route, or that are or are extended by an object, in order.
func GatewaysOf(c *translate.Context, key translate.Key) []translate.Key {
	if !slices.Contains(routeKinds, key.Kind) {
		if g := gatewayOf(c, key); g != nil {
			return []translate.Key{g.key}
		}
		return nil
	}
	var keys []translate.Key
	if rt := translate.Read(c, routeUnit(key)); rt != nil {
		for _, l := range rt.listeners {
			keys = append(keys, l.gateway.key)
		}
	}
	slices.SortFunc(keys, translate.Key.Compare)
	return slices.Compact(keys)
}
