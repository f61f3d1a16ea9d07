package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/test/traffic"
)

// ingress routes one path to the Service of its own name. Annotations come in pairs.
func ingress(name, host, pathType, path string, annotations ...string) string {
	var pairs []string
	for i := 0; i < len(annotations); i += 2 {
		pairs = append(pairs, fmt.Sprintf("nginx.ingress.kubernetes.io/%s: %q", annotations[i], annotations[i+1]))
	}
	return fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %[1]s, annotations: {%[5]s}}, spec: {ingressClassName: nginx,
 rules: [{host: %[2]q, http: {paths: [{pathType: %[3]s, path: %[4]q, backend: {service: {name: %[1]s, port: {number: 80}}}}]}}]}}
`, name, host, pathType, path, strings.Join(pairs, ", "))
}

func TestExplain(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent", r.URL) }))
	defer elsewhere.Close()
	manifests := ingress("web", "shop.test", "Prefix", "/") +
		ingress("cart", "shop.test", "Prefix", "/cart") +
		ingress("a-latecomer", "shop.test", "Prefix", "/cart") +
		ingress("cart-next", "shop.test", "Prefix", "/cart", "canary", "true", "canary-by-header", "X-Canary") +
		ingress("pay", "shop.test", "Exact", "/cart/pay", "auth-url", elsewhere.URL+"/check", "mirror-target", elsewhere.URL+"/copy") +
		strings.Replace(ingress("foreign", "shop.test", "Prefix", "/blog"), "Name: nginx", "Name: other", 1) +
		ingress("any", "*.test", "Prefix", "/") +
		ingress("api", "api.test", "ImplementationSpecific", "/v1/(.*)", "rewrite-target", "/$1", "whitelist-source-range", "192.0.2.0/24") +
		strings.Replace(ingress("safe", "safe.test", "Prefix", "/"), "spec: {", "spec: {tls: [{hosts: [safe.test], secretName: safe}], ", 1) +
		traffic.NewAuthority(t).Issue(t, "safe.test").Secret("default", "safe") +
		ingress("raw", "raw.test", "Prefix", "/", "ssl-passthrough", "true")
	translation := translated(t, manifests)

	for _, tc := range []struct {
		url, client string
		header      []dataplane.HeaderField
		want        []string
	}{
		{url: "shop.test/x/../%63art//1", want: []string{
			"loses *.test", "Rule for /cart/1", "wins  /cart (prefix) → cart:80 in Ingress default/cart <stdin>:6",
			"in Ingress default/a-latecomer", "does not get this request", "matches too, but is shorter",
			"default-cart-80", "GET /x/../%63art//1 HTTP/1.1", "X-Real-IP: 192.0.2.7",
		}},
		{url: "http://shop.test/cart", header: []dataplane.HeaderField{{Name: "X-Canary", Value: "always"}}, want: []string{"takes /cart → cart-next:80", "default-cart-next-80"}},
		{url: "http://shop.test/cartoon", want: []string{"wins  / (prefix)", "takes whole segments only"}},
		{url: "http://shop.test/CART", want: []string{"differs in upper and lower case"}},
		{url: "http://shop.test/blog", want: []string{"in Ingress default/foreign", "of another class"}},
		{url: "http://shop.test/cart/pay/now", want: []string{"is exact, and the path goes on"}},
		{url: "http://shop.test/cart/pay", want: []string{"an exact path comes first", "A call on the side", "GET /check", "X-Original-URL: http://shop.test/cart/pay"}},
		{url: "http://192.0.2.80/V1/orders?id=1", header: []dataplane.HeaderField{{Name: "host", Value: "api.test"}}, want: []string{"(regex)", "rewrite", "GET /orders?id=1"}},
		{url: "http://api.test/v1/", client: "203.0.113.1", want: []string{"answers", "The proxy answers by itself", "403 Forbidden"}},
		{url: "http://api.test/v2", want: []string{"no written path matches", "the pattern does not match", "404 Not Found"}},
		{url: "http://unknown.example", want: []string{"the catch-all takes it", "404 Not Found"}},
		{url: "http://shop.test/../", want: []string{"400 Bad Request"}},
		{url: "http://safe.test/", want: []string{"308 Permanent Redirect", "Location: https://safe.test"}},
		{url: "https://safe.test/", want: []string{"certificate: Secret default/safe, valid until", "Strict-Transport-Security"}},
		{url: "https://raw.test/", want: []string{"gets it unopened"}},
	} {
		client := netip.MustParseAddr(cmp.Or(tc.client, "192.0.2.7"))
		expect(t, translation, Question{Method: http.MethodGet, URL: tc.url, Header: tc.header, Client: client}, tc.want)
	}
}

func translated(t *testing.T, manifests string) *installation.Translation {
	t.Helper()
	options := installation.Options{Overrides: []string{"--enable-ssl-passthrough", "--allow-local-targets"}}
	in, err := installation.FromFiles([]string{manifest.Stdin}, strings.NewReader(manifests), options)
	if err != nil {
		t.Fatal(err)
	}
	translation, err := in.TranslateSole(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return translation
}

func expect(t *testing.T, translation *installation.Translation, question Question, parts []string) {
	t.Helper()
	report, err := Run(translation, question)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := report.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(text.String(), part) {
			t.Errorf("Missing %q in:\n%s", part, &text)
		}
	}
}
