// Package gateway translates Gateway API by its specification, with none of ingress-nginx's quirks.
//
// The units read each other in this order: a class, a Gateway with its
// ListenerSets, the group of proxies that serves it, a route, a host or stream.
// Each object's claim carries the status that it should have.
package gateway

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Translator is the translate.Translator of Gateway API. The Status of a claim is, by the object's kind:
//
//	GatewayClass      *gatewayv1.GatewayClassStatus
//	Gateway           *Status
//	ListenerSet       *ListenerSetStatus
//	any route         *gatewayv1.RouteStatus, with only our entries
//	BackendTLSPolicy  *gatewayv1.PolicyStatus, with only our entries
//
// Conditions have no time of transition. A true Programmed means that it will be so once the proxies serve the claim.
type Translator struct{}

var _ translate.Translator = Translator{}

// Status is what a Gateway's status should say, but for its addresses, and what it needs.
type Status struct {
	gatewayv1.GatewayStatus
	// Group is that of its proxies in the model. It is empty for the Ingress proxies.
	Group string
	// Plan is nil if it has no proxies of its own: it shares those, or it is not accepted.
	Plan *provision.Plan
}

// ListenerSetStatus is what a ListenerSet's status should say, and which Gateway it extends.
type ListenerSetStatus struct {
	gatewayv1.ListenerSetStatus
	Gateway translate.Key
}

var kinds = append([]string{translate.GatewayClass, translate.Gateway, translate.ListenerSet, translate.BackendTLSPolicy}, routeKinds...)

// Kinds implements translate.Translator.
func (Translator) Kinds() []string { return kinds }

// TranslateGlobals implements translate.Translator. There is nothing without a Gateway.
func (Translator) TranslateGlobals(*translate.Context) {}

// Translate implements translate.Translator.
func (Translator) Translate(c *translate.Context, key translate.Key) {
	switch key.Kind {
	case translate.GatewayClass:
		claimClass(c, key)
	case translate.Gateway:
		claimGateway(c, key)
	case translate.ListenerSet:
		claimListenerSet(c, key)
	case translate.BackendTLSPolicy:
		claimTLSPolicy(c, key)
	case translate.HTTPRoute, translate.GRPCRoute, translate.TLSRoute, translate.TCPRoute, translate.UDPRoute:
		claimRoute(c, key)
	}
}
