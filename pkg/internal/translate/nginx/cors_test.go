package nginx_test

import (
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
)

func TestCORSHeaders(t *testing.T) {
	s := ingresstest.New(t)
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Access-Control-Allow-Origin", "own") })
	s.Ingress("api", Values{"cors-max-age": "5"}, "api.test Prefix / web")
	hasHeaders(t, s.Do("OPTIONS", "http://api.test/", nil).Header, Values{"Access-Control-Allow-Origin": "own", "Access-Control-Max-Age": ""})
	s.WantFinding(finding.Warning, "while enable-cors is not true")

	s.Ingress("api", Values{"enable-cors": "true", "cors-allow-methods": "*"}, "api.test Prefix / web")
	hasHeaders(t, s.WantStatus(200, "http://api.test/").Header, Values{
		"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Credentials": "true", "Access-Control-Max-Age": "1728000",
		"Access-Control-Allow-Methods": "GET, PUT, POST, DELETE, PATCH, OPTIONS", "Access-Control-Expose-Headers": "",
	})
	s.WantFinding(finding.Warning, "cors-allow-methods")

	s.Ingress("api", Values{
		"enable-cors": "true", "cors-allow-methods": "GET, PROPFIND", "cors-allow-headers": "X-Key, Range", "cors-expose-headers": "*, ETag",
		"cors-allow-credentials": "false", "cors-max-age": "-1", "allowlist-source-range": "192.0.2.1",
	}, "api.test Prefix / web")
	for method, status := range map[string]int{"OPTIONS": 204, "GET": 403} {
		reply := s.Do(method, "http://api.test/", nil)
		if reply.Status != status {
			t.Errorf("%s: status %d, want %d", method, reply.Status, status)
		}
		hasHeaders(t, reply.Header, Values{
			"Access-Control-Allow-Methods": "GET, PROPFIND", "Access-Control-Allow-Headers": "X-Key, Range",
			"Access-Control-Expose-Headers": "*, ETag", "Access-Control-Allow-Credentials": "", "Access-Control-Max-Age": "-1",
		})
	}
}

func TestCORSOrigins(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	for _, c := range []struct {
		list             string
		allowed, refused []string
	}{
		{
			"https://App.test, http://dev.test:3000, null", []string{"https://app.TEST", "http://dev.test:3000", "null"},
			[]string{"", "http://app.test", "https://app.test:8443", "https://app.test.other.test", "xhttps://app.test"},
		},
		{
			"https://*.shops.test", []string{"https://north-1.shops.test"},
			[]string{"https://shops.test", "https://.shops.test", "https://a.b.shops.test", "https://a/.shops.test"},
		},
		{"app.test", nil, []string{"app.test", "https://app.test"}},
		{"https://app.test/, https://dev.test/path", []string{"https://app.test"}, []string{"https://dev.test", "https://other.test"}},
	} {
		s.Ingress("api", Values{"enable-cors": "true", "cors-allow-origin": c.list}, "api.test Prefix / web")
		for _, origin := range c.allowed {
			hasHeaders(t, s.Get("http://api.test/", "Origin: "+origin).Header, Values{"Access-Control-Allow-Origin": origin})
		}
		for _, origin := range c.refused {
			reply := s.Do("OPTIONS", "http://api.test/", nil, "Origin: "+origin)
			if reply.Status != 200 || reply.Header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s: a preflight from %q got %d %v", c.list, origin, reply.Status, reply.Header)
			}
		}
	}
	if f := s.WantFinding(finding.Warning, "ingress-nginx allows every origin"); !f.Differs {
		t.Errorf("%s is not marked as a difference", f)
	}
}
