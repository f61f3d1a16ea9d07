package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/traffic"
)

func TestTheGatewayExample(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(example(t), "..", "gateway")
	s := serve(t, "", "-f", folder, "--echo-backends")
	s.awaitOutput(t, "curl -H 'Host: shop.example' http://"+s.HTTP+"/")
	for _, tc := range []struct{ url, canary, want string }{
		{"http://shop.example/", "", "shop/web /"},
		{"http://shop.example/", "always", "shop/web-next /"},
		{"http://shop.example/api/orders", "always", "shop/api /orders"},
	} {
		var echoed struct{ Service, Target string }
		must(t, json.Unmarshal([]byte(s.get(t, tc.url, http.Header{"X-Canary": {tc.canary}}).Body), &echoed))
		if got := echoed.Service + " " + echoed.Target; got != tc.want {
			t.Errorf("%s reached %q, want %q", tc.url, got, tc.want)
		}
	}
	stdout, _ := run(t, 0, "", "explain", "-f", folder, "-X", "POST", "-H", "Content-Length: 2000000", "http://shop.example/api")
	mustContain(t, stdout, "413 Request Entity Too Large")
	stdout, _ = run(t, 0, "", "check", "-f", folder)
	mustContain(t, stdout, "served  HTTPRoute shop/storefront", "served  RoutePolicy shop/api", "Ready to apply")
}

func TestARouteMovesFromAnIngressWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	dir, tcpPort := t.TempDir(), freePort(t)
	write(t, filepath.Join(dir, "ingress.yaml"), ingress("shop"))
	s := serve(t, "", "-f", dir, backend(t, "web", nil), backend(t, "cart", nil))
	reaches := func(proxy traffic.Proxy, url, want string) {
		await.Until(t, url, func() error {
			answer, err := proxy.Get(t.Context(), url, nil)
			if err == nil && answer.Seen.Backend != want {
				err = fmt.Errorf("status %d from %q, want %q", answer.Status, answer.Seen.Backend, want)
			}
			return err
		})
	}
	gateway := `
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: lintel,
  listeners: [{name: http, protocol: HTTP, port: 80}, {name: raw, protocol: TCP, port: ` + tcpPort + `}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: cart}, spec: {parentRefs: [{name: edge}], hostnames: [shop.test],
  rules: [{matches: [{path: {value: /cart}}], backendRefs: [{name: cart, port: 80}]}]}}
---
{apiVersion: gateway.networking.k8s.io/v1alpha2, kind: TCPRoute, metadata: {name: raw}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: cart, port: 81}]}]}}
`
	s.UnderLoad(t, []string{"http://shop.test/", "http://shop.test/cart"}, func() {
		write(t, filepath.Join(dir, "gateway.yaml"), gateway)
		reaches(s.Proxy, "http://shop.test/cart", "cart")
		reaches(s.Proxy, "http://shop.test/", "web")
		reaches(traffic.Proxy{HTTP: "127.0.0.1:" + tcpPort}, "http://anything.test/", "cart")
		s.awaitOutput(t, "*:"+tcpPort)
	})

	stdout, _ := run(t, 1, strings.Replace(gateway, "value: /cart", `type: RegularExpression, value: "/("`, 1), "check", "-f", "-")
	mustContain(t, stdout, "refused HTTPRoute default/cart", "<stdin>:6", "Gateway API: 2 served, 1 refused")
}
