package gateway

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
)

// listenerStatuses describes the listeners of the reporter's object.
func (gr *group) listenerStatuses(r reporter, listeners []*listener) []gatewayv1.ListenerStatus {
	attached := countAttached(r.c, r.key, listeners)
	statuses := make([]gatewayv1.ListenerStatus, len(listeners))
	for i, l := range listeners {
		statuses[i] = gatewayv1.ListenerStatus{
			Name: l.name, AttachedRoutes: attached[l], SupportedKinds: []gatewayv1.RouteGroupKind{}, Conditions: gr.listenerConditions(r, l),
		}
		for _, kind := range l.routeKinds {
			statuses[i].SupportedKinds = append(statuses[i].SupportedKinds, gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)})
		}
	}
	return statuses
}

func (gr *group) listenerConditions(r reporter, l *listener) []metav1.Condition {
	const conflicted = string(gatewayv1.ListenerConditionConflicted)
	conflict, failure := cmp.Or(l.conflict, gr.lost[l]), gr.failure(l)
	r.report(gr.notAccepted(l), finding.Closed)
	if failure.none() {
		r.report(l.badReference, finding.Served)
	} else {
		r.report(l.badReference, finding.Closed)
	}

	conditions := []metav1.Condition{
		r.holds(accepted, gr.notAccepted(l)),
		r.holds(programmed, cmp.Or(conflict, asInvalid(failure))),
		r.holds(resolvedRefs, l.badReference),
		r.condition(conflicted, metav1.ConditionFalse, problem{reason: string(gatewayv1.ListenerReasonNoConflicts)}),
	}
	if !conflict.none() {
		conditions[len(conditions)-1] = r.condition(conflicted, metav1.ConditionTrue, conflict)
	}
	overlaps := func(other *listener) bool {
		_, common := intersect(l.hostname, other.hostname)
		return common && other != l && len(other.certificates) > 0
	}
	if i := slices.IndexFunc(gr.ports[l.port], overlaps); i >= 0 && len(l.certificates) > 0 {
		conditions = append(conditions, r.condition(string(gatewayv1.ListenerConditionOverlappingTLSConfig), metav1.ConditionTrue, problem{
			reason:  string(gatewayv1.ListenerReasonOverlappingHostnames),
			message: "its host name overlaps that of the listener " + string(gr.ports[l.port][i].name),
		}))
	}
	return conditions
}
