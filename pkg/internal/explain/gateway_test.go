package explain

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/dataplane"
)

const gateways = `---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: lintel, listeners: [
  {name: http, protocol: HTTP, port: 80}, {name: admin, protocol: HTTP, port: 9000}, {name: tls, protocol: TLS, port: 443, tls: {mode: Passthrough}}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge, port: 80}], hostnames: [shop.test, both.test], rules: [
  {matches: [{path: {value: /cart}}], backendRefs: [{name: blue, port: 80, weight: 9}, {name: green, port: 80}]},
  {matches: [{path: {value: /cart}, headers: [{name: X-Beta, value: "1"}]}], backendRefs: [{name: beta, port: 80}]}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: wide}, spec: {parentRefs: [{name: edge, port: 80}], hostnames: ["*.test"],
  rules: [{matches: [{path: {value: /docs}}], backendRefs: [{name: docs, port: 80}]}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: admin}, spec: {parentRefs: [{name: edge, port: 9000}], rules: [{backendRefs: [{name: admin, port: 80}]}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: TLSRoute, metadata: {name: vault}, spec: {parentRefs: [{name: edge}], hostnames: [vault.test], rules: [{backendRefs: [{name: vault, port: 8200}]}]}}
`

func TestExplainGateways(t *testing.T) {
	translation := translated(t, gateways+ingress("old", "both.test", "Prefix", "/"))
	for _, tc := range []struct {
		question Question
		want     []string
	}{
		{Question{URL: "shop.test/cart"}, []string{"port 80 of Gateway default/edge", "in HTTPRoute default/shop <stdin>:6", "by weight", "it needs x-beta: 1"}},
		{Question{URL: "shop.test/cart", Header: []dataplane.HeaderField{{Name: "X-Beta", Value: "1"}}}, []string{"default-beta-80", "has fewer conditions"}},
		{Question{URL: "shop.test/docs"}, []string{"hands it on", "wins  *.test", "None matches.", "default-docs-80"}},
		{Question{URL: "shop.test/other"}, []string{"of Gateway default/edge", "404 Not Found"}},
		{Question{URL: "shop.test:9000/"}, []string{"port 9000 of Gateway", "default-admin-80"}},
		{Question{URL: "https://vault.test/"}, []string{"vault:8200 in TLSRoute default/vault", "gets it unopened"}},
		{Question{URL: "both.test/cart"}, []string{"of the Ingress proxies", "on port 80 of Gateway default/edge too", "default-old-80"}},
		{Question{URL: "both.test/cart", Gateway: "default/edge"}, []string{"in HTTPRoute default/shop"}},
	} {
		tc.question.Method, tc.question.Client = http.MethodGet, netip.MustParseAddr("192.0.2.7")
		expect(t, translation, tc.question, tc.want)
	}
	if _, err := Run(translation, Question{Method: http.MethodGet, URL: "shop.test", Gateway: "default/none"}); err == nil || !strings.Contains(err.Error(), "default/none") {
		t.Errorf("An unknown Gateway gave %v", err)
	}
}

func TestAPolicyThatCannotBeReadClosesItsTargets(t *testing.T) {
	for policy, want := range map[string]string{
		`{apiVersion: edge.lintel.dev/v1alpha1, kind: RoutePolicy, metadata: {name: keys}, spec: {
		  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}], apikey: {secretRef: {name: keys}}, bodyLimit: 1Mi}}`: "503 Service Unavailable",
		`{apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy, metadata: {name: tls}, spec: {
		  targetRefs: [{group: "", kind: Service, name: docs}], validation: {hostName: docs.test}}}`: "The proxy answers by itself",
	} {
		question := Question{Method: http.MethodGet, URL: "shop.test/docs", Client: netip.MustParseAddr("192.0.2.7")}
		expect(t, translated(t, gateways+"---\n"+policy), question, []string{want})
	}
}
