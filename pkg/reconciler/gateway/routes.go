package gateway

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
)

// The most entries that the API takes.
const (
	maxParents   = 32
	maxAncestors = 16
)

// markRoute waits until every ready proxy has the route. It does not wait for a Gateway that has none, whose own status says so.
func markRoute[T object](w *writer, statusOf func(T) *gatewayv1.RouteStatus) marker[T] {
	type entry = gatewayv1.RouteParentStatus
	return func(_ context.Context, route T, outcome live.Outcome) error {
		if outcome.Underway {
			return nil
		}
		status := statusOf(route)
		status.Parents = mergeEntries(status.Parents, wantedStatus[gatewayv1.RouteStatus](outcome).Parents, maxParents,
			func(e entry) bool { return e.ControllerName == w.controllerName },
			func(a, b entry) bool { return sameParent(a.ParentRef, b.ParentRef) },
			func(current, wanted entry) entry {
				conditions := mergeConditions(current.Conditions, unlessRejected(wanted.Conditions, outcome), route.GetGeneration())
				return entry{ParentRef: withDefaults(wanted.ParentRef), ControllerName: w.controllerName, Conditions: conditions}
			})
		return nil
	}
}

func (w *writer) markBackendTLSPolicy(_ context.Context, policy *gatewayv1.BackendTLSPolicy, outcome live.Outcome) error {
	if !outcome.Underway {
		wanted := wantedStatus[gatewayv1.PolicyStatus](outcome).Ancestors
		policy.Status.Ancestors = mergeAncestors(policy.Status.Ancestors, wanted, policy.Generation, w.hasOurName)
	}
	return nil
}

type ancestor = gatewayv1.PolicyAncestorStatus

func (w *writer) hasOurName(entry ancestor) bool { return entry.ControllerName == w.controllerName }

func mergeAncestors(current, wanted []ancestor, generation int64, ours func(ancestor) bool) []ancestor {
	return mergeEntries(current, wanted, maxAncestors, ours,
		func(a, b ancestor) bool { return sameParent(a.AncestorRef, b.AncestorRef) },
		func(current, wanted ancestor) ancestor {
			wanted.AncestorRef = withDefaults(wanted.AncestorRef)
			wanted.Conditions = mergeConditions(current.Conditions, wanted.Conditions, generation)
			return wanted
		})
}

// wantedStatus is empty for an object that is not ours, from which our entries must go.
func wantedStatus[S any](outcome live.Outcome) *S {
	status, _ := outcome.Status.(*S)
	return cmp.Or(status, new(S))
}

// unlessRejected takes back the acceptance of a route that a proxy cannot serve.
func unlessRejected(conditions []metav1.Condition, outcome live.Outcome) []metav1.Condition {
	if outcome.State != live.Rejected {
		return conditions
	}
	return denied(conditions, string(gatewayv1.RouteConditionAccepted), string(gatewayv1.RouteReasonUnsupportedValue), outcome.Rejections[0])
}

func sameParent(a, b gatewayv1.ParentReference) bool {
	return equality.Semantic.DeepEqual(withDefaults(a), withDefaults(b))
}

// withDefaults fills in what the API server would, so that what is stored compares equal.
func withDefaults(parent gatewayv1.ParentReference) gatewayv1.ParentReference {
	parent.Group = cmp.Or(parent.Group, new(gatewayv1.Group(gatewayv1.GroupName)))
	parent.Kind = cmp.Or(parent.Kind, new(gatewayv1.Kind(translate.Gateway)))
	return parent
}
