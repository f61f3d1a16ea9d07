package standin

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

var ingressesByService = &translate.Index{Kind: translate.Ingress, Terms: servicesOf}

// servicesOf returns the Services that an object is, belongs to or routes to.
func servicesOf(object translate.Object) []translate.Term {
	var terms []translate.Term
	switch o := object.(type) {
	case *corev1.Service:
		terms = append(terms, translate.Term{Namespace: o.Namespace, Name: o.Name})
	case *discoveryv1.EndpointSlice:
		terms = translate.SlicesByService.Terms(o)
	case *networkingv1.Ingress:
		for _, backend := range backendsOf(o) {
			terms = append(terms, translate.Term{Namespace: o.Namespace, Name: backend.Name})
		}
	}
	return terms
}

func backendsOf(ingress *networkingv1.Ingress) []*networkingv1.IngressServiceBackend {
	var backends []*networkingv1.IngressServiceBackend
	if fallback := ingress.Spec.DefaultBackend; fallback != nil && fallback.Service != nil {
		backends = append(backends, fallback.Service)
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			if path.Backend.Service != nil {
				backends = append(backends, path.Backend.Service)
			}
		}
	}
	return backends
}
