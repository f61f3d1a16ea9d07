package gateway

import (
	"context"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// markRoutePolicy waits for the policy's targets to be served, since it has no part of the model to itself.
func (w *writer) markRoutePolicy(ctx context.Context, p *edgev1alpha1.RoutePolicy, outcome live.Outcome) error {
	key := translate.Key{Kind: translate.RoutePolicy, Namespace: p.Namespace, Name: p.Name}
	w.waiting.Add(key)
	for _, target := range p.Spec.TargetRefs {
		targetKey := translate.Key{Kind: string(target.Kind), Namespace: p.Namespace, Name: string(target.Name)}
		outcome.Underway = outcome.Underway || w.translation.Outcome(targetKey).Underway
	}
	if !outcome.Underway {
		w.waiting.Remove(key)
	}
	outcome.Status = policy.Status(p, outcome.Findings, string(w.controllerName))
	return markPolicy(w, func(p *edgev1alpha1.RoutePolicy) *gatewayv1.PolicyStatus { return &p.Status })(ctx, p, outcome)
}
