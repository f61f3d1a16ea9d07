package gateway_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/gateway"
)

func (s *site) gatewayStatus() *gateway.Status {
	serving, _ := s.engine.Serving(keyOf("Gateway edge"))
	return serving.Status.(*gateway.Status)
}

func TestClassAndPlan(t *testing.T) {
	s := newSite(t, func(o *translate.Options) { o.HTTP3 = true })
	s.put("GatewayClass lintel", "controllerName: example.com/other")
	s.put("Gateway edge", "gatewayClassName: lintel, listeners: ["+plainListener+", "+secureListener("later", "port: 443")+`],
		addresses: [{value: 192.0.2.1}, {type: IPAddress}], infrastructure: {labels: {team: shop}, parametersRef: {group: "", kind: ConfigMap, name: own}}`)
	s.route("shop", "rules: []")
	want(t, "what is ours under another controller", s.engine.Claimed(), nil)

	s.put("GatewayClass lintel", `controllerName: lintel.dev/gateway-controller, parametersRef: {group: "", kind: ConfigMap, namespace: default, name: class}`)
	s.wantStatus("GatewayClass lintel", "class Accepted=InvalidParameters")
	want(t, "the plan under a bad class", s.gatewayStatus().Plan, nil)
	_, admitted := s.entries[model.Key{Kind: model.KindSettings, Group: s.group}]
	want(t, "whether its proxies still get settings", admitted, true)

	s.put("ConfigMap class", `replicas: "3", service-type: NodePort`)
	s.put("ConfigMap own", `replicas: "5"`)
	plan := s.gatewayStatus().Plan
	want(t, "the plan", fmt.Sprint(plan.Ports, plan.Addresses, plan.Labels, *plan.Parameters.Replicas, plan.Parameters.ServiceType),
		"[{80 TCP} {443 TCP} {443 UDP}] [192.0.2.1] map[team:shop] 5NodePort")
	serving, _ := s.engine.Serving(keyOf("GatewayClass lintel"))
	features := serving.Status.(*gatewayv1.GatewayClassStatus).SupportedFeatures
	want(t, "a feature", slices.Contains(features, gatewayv1.SupportedFeature{Name: "HTTPRouteCORS"}), true)

	s.put("ConfigMap class", `share-ingress-proxies: "true"`)
	s.put("ConfigMap own", "")
	want(t, "a shared Gateway's group and plan", []any{s.gatewayStatus().Group, s.gatewayStatus().Plan == nil}, []any{"", true})
	for key := range s.entries {
		want(t, "the group of "+key.String(), key.Group, "")
	}
}

func TestListenerStatus(t *testing.T) {
	s := newSite(t)
	const refused = "sets 0 Accepted=ListenersNotValid Programmed=Invalid; "
	for listeners, status := range map[string]string{
		"{name: a, port: 1, protocol: SCTP}":                                             refused + "a 0 Accepted=UnsupportedProtocol Programmed=Invalid",
		"{name: a, port: 10254, protocol: HTTP}":                                         refused + "a 0 Accepted=PortUnavailable Programmed=Invalid",
		"{name: a, port: 1, protocol: HTTPS, tls: {mode: Passthrough}}":                  refused + "a 0 Accepted=UnsupportedValue Programmed=Invalid",
		"{name: a, port: 1, protocol: HTTP, allowedRoutes: {kinds: [{kind: TCPRoute}]}}": "sets 0 ResolvedRefs=ListenersNotResolved; a 0 ResolvedRefs=InvalidRouteKinds",
		"{name: a, port: 1, protocol: HTTP}, {name: b, port: 1, protocol: TCP}, {name: c, port: 1, protocol: UDP}": "sets 0 Accepted=ListenersNotValid; " +
			"a 0 Accepted=ProtocolConflict Programmed=ProtocolConflict Conflicted=ProtocolConflict; " +
			"b 0 Accepted=ProtocolConflict Programmed=ProtocolConflict Conflicted=ProtocolConflict; c 0",
	} {
		s.gateway(listeners)
		s.wantStatus("Gateway edge", status)
		want(t, "findings with "+listeners, len(s.engine.Findings(keyOf("Gateway edge"))) > 0, true)
	}
	s.put("Gateway edge", "gatewayClassName: lintel, listeners: ["+plainListener+"], addresses: [{type: Hostname, value: a.test}]")
	s.wantStatus("Gateway edge", "sets 0 Accepted=UnsupportedAddress Programmed=Invalid; http 0 Programmed=Invalid")
}

func TestAttachment(t *testing.T) {
	s := newSite(t)
	s.gateway(`{name: http, port: 80, protocol: HTTP, hostname: "*.test", allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}}}`)
	s.put("HTTPRoute other/shop", "parentRefs: [{name: edge, namespace: default}, {name: foreign}]")
	s.wantStatus("HTTPRoute other/shop", "edge Accepted=NotAllowedByListeners")
	s.store(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other", Labels: map[string]string{"team": "shop"}}})
	for more, status := range map[string]string{
		"}]":                        "edge",
		", port: 80}]":              "edge",
		", port: 81}]":              "edge Accepted=NoMatchingParent",
		", sectionName: https}]":    "edge Accepted=NoMatchingParent",
		"}], hostnames: [a.com]":    "edge Accepted=NoMatchingListenerHostname",
		", kind: Service}]":         "",
		", group: example.com}]":    "",
		"}], hostnames: [a/b.test]": "edge Accepted=UnsupportedValue",
	} {
		s.put("HTTPRoute other/shop", "parentRefs: [{name: edge, namespace: default"+more)
		s.wantStatus("HTTPRoute other/shop", status)
		want(t, "attached with "+more, s.gatewayStatus().Listeners[0].AttachedRoutes == 1, status == "edge")
	}
}

func TestListenerSets(t *testing.T) {
	s := newSite(t)
	s.echo("own", "first")
	listener := func(name string) string {
		return fmt.Sprintf("{name: %s, port: 80, protocol: HTTP, hostname: %[1]s.test}", name)
	}
	s.gateway(listener("own"))
	s.put("ListenerSet first", "parentRef: {name: edge}, listeners: ["+listener("own")+", "+listener("first")+"]")
	s.put("ListenerSet a-second", "parentRef: {name: edge}, listeners: ["+listener("first")+"]")
	s.put("ListenerSet other/far", "parentRef: {name: edge, namespace: default}, listeners: ["+listener("far")+"]")
	s.route("own", "rules: [{"+to("own")+"}]")
	s.put("HTTPRoute first", "parentRefs: [{kind: ListenerSet, name: first}], rules: [{"+to("first")+"}]")
	s.wantStatus("ListenerSet first", "set Accepted=NotAllowed Programmed=NotAllowed")
	s.wantStatus("HTTPRoute first", "first Accepted=NoMatchingParent")

	s.put("Gateway edge", "gatewayClassName: lintel, allowedListeners: {namespaces: {from: Same}}, listeners: ["+listener("own")+"]")
	const conflict = " Accepted=HostnameConflict Programmed=HostnameConflict Conflicted=HostnameConflict"
	s.wantStatus("Gateway edge", "sets 1; own 1")
	s.wantStatus("ListenerSet first", "set; own 1"+conflict+"; first 1")
	s.wantStatus("ListenerSet a-second", "set Accepted=ListenersNotValid Programmed=ListenersNotValid; first 0"+conflict)
	s.wantStatus("ListenerSet other/far", "set Accepted=NotAllowed Programmed=NotAllowed")
	s.wantAnswers(map[string]string{"http://own.test/": "own", "http://first.test/": "first", "http://far.test/": "404"})

	// The TCP listener loses to the Gateway's, and so is no rival to its sibling.
	s.put("ListenerSet first", "parentRef: {name: edge}, listeners: ["+listener("first")+", {name: tcp, port: 80, protocol: TCP}]")
	s.wantStatus("ListenerSet first", "set; first 1; tcp 0 Accepted=ProtocolConflict Programmed=ProtocolConflict Conflicted=ProtocolConflict")
}

func TestWhatHasNoEffectIsReported(t *testing.T) {
	s := newSite(t)
	s.put("Gateway edge", `gatewayClassName: lintel, defaultScope: All,
		listeners: [`+plainListener+`, {name: raw, port: 443, protocol: TLS, tls: {certificateRefs: [{name: a}], options: {a: b}}}],
		tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}}`)
	s.route("shop", "useDefaultGateways: All, rules: [{sessionPersistence: {}}]")
	var fields []finding.Field
	for _, f := range s.engine.AllFindings() {
		if f.Severity == finding.Warning {
			fields = append(fields, f.Field)
		}
	}
	want(t, "the warnings", fields, []finding.Field{
		"spec.defaultScope", "spec.listeners[1]", "spec.listeners[1].tls.options", "spec.rules[0].sessionPersistence", "spec.useDefaultGateways",
	})
}
