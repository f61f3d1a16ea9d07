package standin

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

var routesByService = []*translate.Index{
	{Kind: translate.Ingress, Terms: servicesOf},
	{Kind: translate.HTTPRoute, Terms: servicesOf},
	{Kind: translate.GRPCRoute, Terms: servicesOf},
	{Kind: translate.TLSRoute, Terms: servicesOf},
	{Kind: translate.TCPRoute, Terms: servicesOf},
	{Kind: translate.UDPRoute, Terms: servicesOf},
}

// servicesOf returns the Services that an object is, belongs to or routes to.
func servicesOf(object translate.Object) []translate.Term {
	switch o := object.(type) {
	case *corev1.Service:
		return []translate.Term{{Namespace: o.Namespace, Name: o.Name}}
	case *discoveryv1.EndpointSlice:
		return translate.SlicesByService.Terms(o)
	}
	var terms []translate.Term
	for _, m := range mentionsIn(object) {
		terms = append(terms, m.service)
	}
	return terms
}

// mention is a port that a route expects a Service to have.
type mention struct {
	service translate.Term
	port    corev1.ServicePort
}

// mentions collects those of one route.
type mentions struct {
	namespace string
	protocol  corev1.Protocol
	found     []mention
}

func mentionsIn(route translate.Object) []mention {
	m := mentions{namespace: route.GetNamespace(), protocol: corev1.ProtocolTCP}
	switch r := route.(type) {
	case *networkingv1.Ingress:
		m.addIngress(&r.Spec)
	case *gatewayv1.HTTPRoute:
		m.addHTTP(r.Spec.Rules)
	case *gatewayv1.GRPCRoute:
		m.addGRPC(r.Spec.Rules)
	case *gatewayv1.TLSRoute:
		for _, rule := range r.Spec.Rules {
			m.addRefs(rule.BackendRefs...)
		}
	case *gatewayv1.TCPRoute:
		for _, rule := range r.Spec.Rules {
			m.addRefs(rule.BackendRefs...)
		}
	case *gatewayv1.UDPRoute:
		m.protocol = corev1.ProtocolUDP
		for _, rule := range r.Spec.Rules {
			m.addRefs(rule.BackendRefs...)
		}
	}
	return m.found
}

func (m *mentions) add(service translate.Term, name string, number int32) {
	if name == "" {
		name = fmt.Sprintf("%s-%d", strings.ToLower(string(m.protocol)), number)
	}
	m.found = append(m.found, mention{service, corev1.ServicePort{Name: name, Port: number, Protocol: m.protocol, TargetPort: intstr.FromString(name)}})
}

func (m *mentions) addIngress(spec *networkingv1.IngressSpec) {
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil {
			m.add(translate.Term{Namespace: m.namespace, Name: backend.Service.Name}, backend.Service.Port.Name, backend.Service.Port.Number)
		}
	}
	add(spec.DefaultBackend)
	for _, rule := range spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			add(&path.Backend)
		}
	}
}

func (m *mentions) addHTTP(rules []gatewayv1.HTTPRouteRule) {
	for _, rule := range rules {
		for _, ref := range rule.BackendRefs {
			m.addRefs(ref.BackendRef)
		}
		for _, filter := range rule.Filters {
			m.addMirror(filter.RequestMirror)
		}
	}
}

func (m *mentions) addGRPC(rules []gatewayv1.GRPCRouteRule) {
	for _, rule := range rules {
		for _, ref := range rule.BackendRefs {
			m.addRefs(ref.BackendRef)
		}
		for _, filter := range rule.Filters {
			m.addMirror(filter.RequestMirror)
		}
	}
}

func (m *mentions) addMirror(mirror *gatewayv1.HTTPRequestMirrorFilter) {
	if mirror != nil {
		m.addRefs(gatewayv1.BackendRef{BackendObjectReference: mirror.BackendRef})
	}
}

func (m *mentions) addRefs(refs ...gatewayv1.BackendRef) {
	for _, ref := range refs {
		if ptr.Deref(ref.Group, "") == "" && ptr.Deref(ref.Kind, translate.Service) == translate.Service && ref.Port != nil {
			namespace := ptr.Deref(ref.Namespace, gatewayv1.Namespace(m.namespace))
			m.add(translate.Term{Namespace: string(namespace), Name: string(ref.Name)}, "", *ref.Port)
		}
	}
}
