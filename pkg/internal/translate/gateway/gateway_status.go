package gateway

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
)

func claimGateway(c *translate.Context, key translate.Key) {
	g := translate.Read(c, gatewayUnit(key))
	if g == nil {
		return
	}
	gr, r := translate.Read(c, groupUnit(g.group)), reporterOf(c, key, g.object)
	status := &Status{Group: g.group}
	status.Listeners = gr.listenerStatuses(r, g.listenersOf(key))
	status.AttachedListenerSets = new(int32)
	for _, set := range g.sets {
		if gr.setFailure(g, set).none() {
			*status.AttachedListenerSets++
		}
	}
	r.report(g.rejected, finding.Refused)
	r.report(g.badAddress, finding.Served)
	r.report(g.badClientCertificate, finding.Closed)

	rejected := gr.rejection(g)
	status.Conditions = gr.gatewayConditions(r, g, rejected)
	claim := translate.Claim{Object: g.object, Status: status}
	if g.group != "" {
		// A rejected Gateway may still have proxies, which must be let in to learn that they serve nothing.
		translate.Keep(c, settingsUnit(g.group))
		claim.Keys = append(claim.Keys, model.Key{Kind: model.KindSettings, Group: g.group})
	}
	if rejected.none() {
		if g.group != "" {
			status.Plan = gr.plan(c.Options(), g)
		}
		claim.Keys = append(claim.Keys, gr.serve(c, g.listeners)...)
	}
	c.Claim(claim)
}

// serve keeps the ports of some listeners, and returns the keys that serve them.
func (gr *group) serve(c *translate.Context, listeners []*listener) []model.Key {
	var keys []model.Key
	for _, l := range listeners {
		if gr.notAccepted(l).none() {
			translate.Keep(c, l.portUnit())
			keys = append(keys, l.portUnit().key(), hostUnit{l.portUnit(), l.hostname}.key())
		}
	}
	return keys
}

// notAccepted is why a listener is refused, as opposed to waiting for a certificate.
func (gr *group) notAccepted(l *listener) problem { return cmp.Or(l.conflict, gr.lost[l], l.rejected) }

// failure is why a listener is not served.
func (gr *group) failure(l *listener) problem {
	return cmp.Or(gr.notAccepted(l), l.badCertificate, l.gateway.rejected)
}

func (gr *group) rejection(g *gateway) problem {
	if g.rejected.none() && !slices.ContainsFunc(g.listeners, func(l *listener) bool { return gr.notAccepted(l).none() }) {
		return invalid(gatewayv1.GatewayReasonListenersNotValid, "spec.listeners", "", "no listener is accepted")
	}
	return g.rejected
}

func (gr *group) gatewayConditions(r reporter, g *gateway, rejected problem) []metav1.Condition {
	acceptance, badReference, insecure := r.holds(accepted, rejected), g.badClientCertificate, false
	for _, l := range g.listenersOf(g.key) {
		if p := gr.notAccepted(l); !p.none() && rejected.none() {
			acceptance = r.condition(accepted, metav1.ConditionTrue, invalid(gatewayv1.GatewayReasonListenersNotValid, l.field, "", "this listener is not accepted"))
		}
		if !l.badReference.none() {
			badReference = cmp.Or(badReference, unresolved(gatewayv1.GatewayReasonListenersNotResolved, l.field, "", "this listener has a bad reference"))
		}
		insecure = insecure || l.clients != clientValidation{} && !l.clients.required
	}
	conditions := []metav1.Condition{acceptance, r.holds(programmed, cmp.Or(asInvalid(rejected), g.badAddress)), r.holds(resolvedRefs, badReference)}
	if insecure {
		conditions = append(conditions, r.condition(string(gatewayv1.GatewayConditionInsecureFrontendValidationMode), metav1.ConditionTrue,
			problem{reason: string(gatewayv1.GatewayReasonConfigurationChanged), message: "clients without a valid certificate are admitted"}))
	}
	return conditions
}

// asInvalid gives a problem the reason that Programmed has for it.
func asInvalid(p problem) problem {
	if !p.none() {
		p.reason = string(gatewayv1.GatewayReasonInvalid)
	}
	return p
}

func (gr *group) plan(flags *translate.Options, g *gateway) *provision.Plan {
	plan := &provision.Plan{Gateway: g.name(), UID: g.object.UID, Addresses: g.addresses, Parameters: g.parameters}
	// A listener that waits for its certificate keeps its port, so that the load balancer does not change twice.
	for _, l := range g.listeners {
		if gr.notAccepted(l).none() {
			plan.Ports = append(plan.Ports, l.port)
			if gr.offersHTTP3(flags, l.port) {
				plan.Ports = append(plan.Ports, provision.Port{Number: l.port.Number, Protocol: corev1.ProtocolUDP})
			}
		}
	}
	if infrastructure := g.object.Spec.Infrastructure; infrastructure != nil {
		plan.Labels, plan.Annotations = plainMap(infrastructure.Labels), plainMap(infrastructure.Annotations)
	}
	return plan
}

func plainMap[K, V ~string](typed map[K]V) map[string]string {
	plain := make(map[string]string, len(typed))
	for key, value := range typed {
		plain[string(key)] = string(value)
	}
	return plain
}

// setFailure is why a ListenerSet that its Gateway allows is not accepted.
func (gr *group) setFailure(g *gateway, set *gatewayv1.ListenerSet) problem {
	switch {
	case !g.rejected.none():
		return unresolved(gatewayv1.ListenerSetReasonParentNotAccepted, "spec.parentRef", "correct that", "%s is not accepted", g.key)
	case !slices.ContainsFunc(g.listenersOf(setKey(set)), func(l *listener) bool { return gr.failure(l).none() }):
		return unresolved(gatewayv1.ListenerSetReasonListenersNotValid, "spec.listeners", "", "no listener is valid")
	}
	return problem{}
}

func claimListenerSet(c *translate.Context, key translate.Key) {
	set, err := translate.Get[*gatewayv1.ListenerSet](c, key)
	g := gatewayOf(c, key)
	if err != nil || g == nil {
		return
	}
	r, status := reporterOf(c, key, set), &ListenerSetStatus{Gateway: g.key}
	claim := translate.Claim{Object: set, Status: status}
	failure := unresolved(gatewayv1.ListenerSetReasonNotAllowed, "spec.parentRef", "allow this namespace in its spec.allowedListeners", "%s does not allow this ListenerSet", g.key)
	if slices.ContainsFunc(g.sets, func(allowed *gatewayv1.ListenerSet) bool { return setKey(allowed) == key }) {
		gr := translate.Read(c, groupUnit(g.group))
		failure, claim.Keys = gr.setFailure(g, set), gr.serve(c, g.listenersOf(key))
		for _, entry := range gr.listenerStatuses(r, g.listenersOf(key)) {
			status.Listeners = append(status.Listeners, gatewayv1.ListenerEntryStatus(entry))
		}
	}
	r.report(failure, finding.Refused)
	status.Conditions = []metav1.Condition{r.holds(accepted, failure), r.holds(programmed, failure)}
	c.Claim(claim)
}
