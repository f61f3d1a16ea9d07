package cors_test

import (
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestStandard(t *testing.T) {
	web := proxytest.Backend(t, "web", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Access-Control-Allow-Origin", "*") })
	p := proxytest.Start(t, web, proxytest.Host("api.test",
		proxytest.Route("/any", "web", cors.Standard{Origins: []string{"*"}, Methods: "*", Headers: "*", Credentials: true}),
		proxytest.Route("/", "web", cors.Standard{Origins: []string{"https://app.test:443", "https://*.shops.test"}, Methods: "GET"})))
	const put, headers = "Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: x-a, x-b"
	for _, c := range []struct {
		path                     string
		asked                    []string
		status                   int
		origin, methods, headers string
	}{
		{"/", []string{"Origin: https://app.test", put, headers}, 204, "https://app.test", "GET", ""},
		{"/", []string{"Origin: https://a.b.shops.test"}, 200, "https://a.b.shops.test", "", ""},
		{"/", []string{"Origin: https://shops.test", put}, 204, "", "", ""},
		{"/", []string{"Origin: https://a.shops.test:8443"}, 200, "", "", ""},
		{"/any", []string{"Origin: http://other.test:1", put, headers}, 204, "http://other.test:1", "PUT", "x-a, x-b"},
		{"/any", nil, 200, "", "", ""},
	} {
		reply := p.Do(http.MethodOptions, "http://api.test"+c.path, nil, c.asked...)
		allow := func(name string) string { return reply.Header.Get("Access-Control-Allow-" + name) }
		if reply.Status != c.status || allow("Origin") != c.origin || allow("Methods") != c.methods || allow("Headers") != c.headers || reply.Header.Get("Vary") != "Origin" {
			t.Errorf("%s %q: %d %v", c.path, c.asked, reply.Status, reply.Header)
		}
	}
}
