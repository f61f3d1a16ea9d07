package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"lintel.dev/lintel/pkg/internal/translate"
)

func gatewayObject(version, kind, spec string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/%s, kind: %s, metadata: {name: a}, spec: %s}", version, kind, spec)
}

func TestGatewayAPIObjectsGetTheirSchemasDefaults(t *testing.T) {
	const (
		parent  = `name: g, group: gateway.networking.k8s.io, kind: Gateway`
		service = `name: s, port: 80, group: "", kind: Service`
		root    = `path: {type: PathPrefix, value: /}`
		same    = `allowedRoutes: {namespaces: {from: Same}}`
	)
	for _, tc := range []struct{ kind, written, stored string }{
		{"HTTPRoute", `{parentRefs: [{name: g}]}`, `{parentRefs: [{` + parent + `}], rules: [{matches: [{` + root + `}]}]}`},
		{
			"HTTPRoute",
			`{rules: [{matches: [{headers: [{name: a, value: b}], queryParams: [{name: c, value: d}]}], retry: {codes: [503]},
			  backendRefs: [{name: s, port: 80, filters: [{requestRedirect: {}, cors: {}}]}, {name: s, port: 80, weight: 0}],
			  filters: [{requestMirror: {backendRef: {name: s, port: 80}, fraction: {numerator: 1}}}]}]}`,
			`{rules: [{matches: [{` + root + `, headers: [{name: a, value: b, type: Exact}], queryParams: [{name: c, value: d, type: Exact}]}], retry: {codes: [503]},
			  backendRefs: [{` + service + `, weight: 1, filters: [{requestRedirect: {statusCode: 302}, cors: {maxAge: 5}}]}, {` + service + `, weight: 0}],
			  filters: [{requestMirror: {backendRef: {` + service + `}, fraction: {numerator: 1, denominator: 100}}}]}]}`,
		},
		{"GRPCRoute", `{rules: [{matches: [{method: {service: a}}]}, {}]}`, `{rules: [{matches: [{method: {service: a, type: Exact}}]}, {}]}`},
		{"UDPRoute", `{rules: [{backendRefs: [{name: s, port: 80}]}]}`, `{rules: [{backendRefs: [{` + service + `, weight: 1}]}]}`},
		{
			"Gateway",
			`{addresses: [{}], allowedListeners: {}, listeners: [{tls: {certificateRefs: [{name: c}]}}]}`,
			`{addresses: [{type: IPAddress}], allowedListeners: {namespaces: {from: None}},
			  listeners: [{` + same + `, tls: {mode: Terminate, certificateRefs: [{name: c, group: "", kind: Secret}]}}]}`,
		},
		{"ListenerSet", `{parentRef: {name: g}, listeners: [{}]}`, `{parentRef: {` + parent + `}, listeners: [{` + same + `}]}`},
	} {
		want := Kinds[tc.kind].New()
		if err := yaml.UnmarshalStrict([]byte(gatewayObject("v1", tc.kind, tc.stored)), want); err != nil {
			t.Fatal(err)
		}
		want.SetNamespace("default")
		set := loadText(t, gatewayObject("v1", tc.kind, tc.written))
		if diff := cmp.Diff([]translate.Object{want}, set.Objects()); diff != "" {
			t.Errorf("%s %v: %s", tc.kind, set.Problems(), diff)
		}
	}
}

func TestCustomKindsAndVersions(t *testing.T) {
	policy := func(spec string) string {
		return "{apiVersion: edge.lintel.dev/v1alpha1, kind: RoutePolicy, metadata: {name: a}, spec: " + spec + "}"
	}
	for _, tc := range []struct {
		text, problem string
		objects       int
	}{
		{gatewayObject("v1beta1", "ReferenceGrant", "{}"), "[]", 1},
		{gatewayObject("v1alpha2", "TCPRoute", "{}"), "[]", 1},
		{gatewayObject("v1alpha2", "HTTPRoute", "{}"), "write apiVersion: gateway.networking.k8s.io/v1", 0},
		{gatewayObject("v1", "HttpRoute", "{}"), "write kind: HTTPRoute", 0},
		{gatewayObject("v1", "HTTPRoute", "{hostname: a}"), "write hostnames", 0},
		{"{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: a}, spec: {servers: []}}", "[]", 0},
		{"{apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XListenerSet, metadata: {name: a}}", "[]", 0},
		{policy("{bodyLimit: 1024, circuitBreaker: {openFor: 1m}}"), "[]", 1},
		{policy("{bodyLimit: 10MB}"), "spec.bodyLimit: is not a quantity", 1},
		{policy("{circuitBreaker: {openFor: 1d}}"), "write it like 30s", 1},
	} {
		set := loadText(t, tc.text)
		if got := fmt.Sprint(set.Problems()); !strings.Contains(got, tc.problem) || len(set.Objects()) != tc.objects {
			t.Errorf("%s\ngave %d objects and %s, want %d and %q", tc.text, len(set.Objects()), got, tc.objects, tc.problem)
		}
	}
}
