package gateway

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// markRoutePolicy waits for the policy's targets to be served, since it has no part of the model to itself.
// It says nothing of a target that is another controller's.
func (w *writer) markRoutePolicy(_ context.Context, p *edgev1alpha1.RoutePolicy, outcome live.Outcome) error {
	keyIn := func(kind gatewayv1.Kind, name gatewayv1.ObjectName) translate.Key {
		return translate.Key{Kind: string(kind), Namespace: p.Namespace, Name: string(name)}
	}
	key := keyIn(translate.RoutePolicy, gatewayv1.ObjectName(p.Name))
	w.waiting.Add(key)
	foreign := sets.New[translate.Key]()
	for _, ref := range p.Spec.TargetRefs {
		target := keyIn(ref.Kind, ref.Name)
		object, _ := w.translation.Memory.Get(target)
		switch served := w.translation.Outcome(target); {
		case served.Underway || outcome.Underway:
			return nil
		case served.State == live.Foreign && object != nil:
			foreign.Insert(target)
		}
	}
	w.waiting.Remove(key)

	targetOf := func(entry ancestor) translate.Key {
		return keyIn(*withDefaults(entry.AncestorRef).Kind, entry.AncestorRef.Name)
	}
	wanted := policy.Status(p, outcome.Findings, string(w.controllerName)).Ancestors
	wanted = slices.DeleteFunc(wanted, func(entry ancestor) bool { return foreign.Has(targetOf(entry)) })
	p.Status.Ancestors = mergeAncestors(p.Status.Ancestors, wanted, p.Generation, func(entry ancestor) bool {
		// An Ingress of another class may be another installation's, which writes under the same name.
		target := targetOf(entry)
		return w.hasOurName(entry) && (target.Kind != translate.Ingress || !foreign.Has(target))
	})
	return nil
}
