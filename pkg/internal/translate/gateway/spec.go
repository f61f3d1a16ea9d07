package gateway

import (
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

var routeKinds = []string{translate.HTTPRoute, translate.GRPCRoute, translate.TLSRoute, translate.TCPRoute, translate.UDPRoute}

// routeSpec is a route of any kind in the terms of an HTTPRoute, which has all that the others have.
type routeSpec struct {
	gatewayv1.CommonRouteSpec
	// hostnames is [""] if there are none.
	hostnames []string
	rules     []gatewayv1.HTTPRouteRule
	// grpcMatches stands in for the matches of each rule of a GRPCRoute.
	grpcMatches [][]gatewayv1.GRPCRouteMatch
}

func specOf(object translate.Object) routeSpec {
	var spec routeSpec
	var hostnames []gatewayv1.Hostname
	switch o := object.(type) {
	case *gatewayv1.HTTPRoute:
		spec.CommonRouteSpec, hostnames, spec.rules = o.Spec.CommonRouteSpec, o.Spec.Hostnames, o.Spec.Rules
		if len(spec.rules) == 0 {
			spec.rules = make([]gatewayv1.HTTPRouteRule, 1)
		}
	case *gatewayv1.GRPCRoute:
		spec.CommonRouteSpec, hostnames = o.Spec.CommonRouteSpec, o.Spec.Hostnames
		for _, r := range o.Spec.Rules {
			spec.rules, spec.grpcMatches = append(spec.rules, grpcRule(r)), append(spec.grpcMatches, r.Matches)
		}
	case *gatewayv1.TLSRoute:
		spec.CommonRouteSpec, hostnames = o.Spec.CommonRouteSpec, o.Spec.Hostnames
		for _, r := range o.Spec.Rules {
			spec.rules = append(spec.rules, streamRule(r.BackendRefs))
		}
	case *gatewayv1.TCPRoute:
		spec.CommonRouteSpec = o.Spec.CommonRouteSpec
		for _, r := range o.Spec.Rules {
			spec.rules = append(spec.rules, streamRule(r.BackendRefs))
		}
	case *gatewayv1.UDPRoute:
		spec.CommonRouteSpec = o.Spec.CommonRouteSpec
		for _, r := range o.Spec.Rules {
			spec.rules = append(spec.rules, streamRule(r.BackendRefs))
		}
	}
	spec.hostnames = make([]string, max(1, len(hostnames)))
	for i, name := range hostnames {
		spec.hostnames[i] = strings.ToLower(string(name))
	}
	return spec
}

func streamRule(backends []gatewayv1.BackendRef) gatewayv1.HTTPRouteRule {
	var r gatewayv1.HTTPRouteRule
	for _, backend := range backends {
		r.BackendRefs = append(r.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: backend})
	}
	return r
}

func grpcRule(from gatewayv1.GRPCRouteRule) gatewayv1.HTTPRouteRule {
	r := gatewayv1.HTTPRouteRule{Name: from.Name, Filters: grpcFilters(from.Filters), SessionPersistence: from.SessionPersistence}
	for _, backend := range from.BackendRefs {
		r.BackendRefs = append(r.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: backend.BackendRef, Filters: grpcFilters(backend.Filters)})
	}
	return r
}

func grpcFilters(from []gatewayv1.GRPCRouteFilter) []gatewayv1.HTTPRouteFilter {
	var filters []gatewayv1.HTTPRouteFilter
	for _, f := range from {
		filters = append(filters, gatewayv1.HTTPRouteFilter{
			Type: gatewayv1.HTTPRouteFilterType(f.Type), RequestHeaderModifier: f.RequestHeaderModifier,
			ResponseHeaderModifier: f.ResponseHeaderModifier, RequestMirror: f.RequestMirror, ExtensionRef: f.ExtensionRef,
		})
	}
	return filters
}

// parentKey returns the Gateway or ListenerSet that a route names, or false if it names something else.
func parentKey(ref gatewayv1.ParentReference, namespace string) (translate.Key, bool) {
	parent := refer(ref.Group, ref.Kind, ref.Namespace, ref.Name, gatewayIn(namespace))
	return parent.Key, parent.group == gatewayv1.GroupName && (parent.Kind == translate.Gateway || parent.Kind == translate.ListenerSet)
}

func backendOf(ref gatewayv1.BackendObjectReference, namespace string) reference {
	return refer(ref.Group, ref.Kind, ref.Namespace, ref.Name, core(translate.Service, namespace))
}

// indexRoutes makes the same index for each kind of route.
func indexRoutes(terms func(routeSpec, translate.Object) []translate.Term) map[string]*translate.Index {
	indexes := map[string]*translate.Index{}
	for _, kind := range routeKinds {
		indexes[kind] = &translate.Index{Kind: kind, Terms: func(object translate.Object) []translate.Term {
			return terms(specOf(object), object)
		}}
	}
	return indexes
}

func parentTerms(spec routeSpec, namespace string, names []string) []translate.Term {
	var terms []translate.Term
	for _, ref := range spec.ParentRefs {
		if parent, known := parentKey(ref, namespace); known {
			for _, name := range names {
				terms = append(terms, termOf(parent, name))
			}
		}
	}
	return terms
}

var (
	routesByParentAndHostname = indexRoutes(func(spec routeSpec, object translate.Object) []translate.Term {
		return parentTerms(spec, object.GetNamespace(), spec.hostnames)
	})
	routesByService = indexRoutes(func(spec routeSpec, object translate.Object) []translate.Term {
		var terms []translate.Term
		for _, r := range spec.rules {
			for _, backend := range r.BackendRefs {
				terms = append(terms, termOf(backendOf(backend.BackendObjectReference, object.GetNamespace()).Key, ""))
			}
			for _, f := range r.Filters {
				if f.RequestMirror != nil {
					terms = append(terms, termOf(backendOf(f.RequestMirror.BackendRef, object.GetNamespace()).Key, ""))
				}
			}
		}
		return terms
	})
)
