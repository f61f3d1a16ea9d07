package nginx_test

import (
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/version"
)

func TestAddHeaders(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"add-headers": "default/everywhere"})
	s.WantFinding(finding.Unresolved, "add-headers", "does not exist")
	s.Service("web", ingresstest.Answer(http.StatusOK, "web", "Referrer-Policy: unsafe-url", "X-Debug: 1"))
	s.Ingress("shop", nil, "shop.test Prefix / web")
	ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusOK, "Referrer-Policy: unsafe-url")

	s.ConfigMap("everywhere", Values{
		"Referrer-Policy": "same-origin", "X-Served-By ": "$service_name for $host", "X-Debug": "", //nolint:gocritic // a name is trimmed
		"Content-Security-Policy": "default-src 'self';\nimg-src *\n", "X-Broken": "5$", "Content-Length": "1",
	})
	reply := s.Get("http://shop.test/")
	ingresstest.WantReply(t, reply, http.StatusOK, "Referrer-Policy: same-origin", "X-Served-By: web for shop.test", "X-Debug:",
		"Content-Security-Policy: default-src 'self'; img-src *", "X-Broken:", "Content-Length: 3")
	ingresstest.WantReply(t, s.Get("http://unknown.test/"), http.StatusNotFound, "Referrer-Policy: same-origin")
	ingresstest.WantReply(t, s.Get("http://shop.test/../x"), http.StatusBadRequest, "Referrer-Policy: same-origin")
	s.WantFinding(finding.Invalid, "add-headers", "X-Broken")
	s.WantFinding(finding.Warning, "add-headers", "Content-Length")
}

func TestCustomHeaders(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"add-headers": "default/everywhere", "global-allowed-response-headers": "X-Frame-Options, X-Price"})
	s.ConfigMap("everywhere", Values{"X-Frame-Options": "DENY", "X-Edge": "1"})
	s.Service("web", ingresstest.Answer(http.StatusTeapot, "web", "X-Price: free"))
	s.ConfigMap("own", Values{"X-Frame-Options": "SAMEORIGIN", "X-Price": "$host"})
	s.Ingress("shop", Values{"custom-headers": "default/own"}, "shop.test Prefix / web")
	s.Ingress("blog", nil, "shop.test Prefix /blog web")
	ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusTeapot, "X-Frame-Options: SAMEORIGIN", "X-Price: $host", "X-Edge: 1")

	for fault, data := range map[string]Values{
		"not allowed":     {"x-price": "1"},
		"printable ASCII": {"X-Price": "1\r\nSet-Cookie: a=b"},
	} {
		s.ConfigMap("own", data)
		ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusServiceUnavailable, "X-Price:")
		ingresstest.WantReply(t, s.Get("http://shop.test/blog"), http.StatusTeapot, "X-Frame-Options: DENY", "X-Price: free")
		s.WantFinding(finding.Unresolved, "custom-headers", fault)
	}
	for reference, severity := range map[string]finding.Severity{"default/absent": finding.Unresolved, "own": finding.Invalid} {
		s.Ingress("shop", Values{"custom-headers": reference}, "shop.test Prefix / web")
		ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusServiceUnavailable)
		s.WantFinding(severity, "custom-headers", "503")
	}
}

func TestTheMoreSpecificHeaderWins(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"add-headers": "default/everywhere", "global-allowed-response-headers": "Strict-Transport-Security"})
	s.ConfigMap("everywhere", Values{"Access-Control-Allow-Origin": "https://home.test"})
	s.ConfigMap("own", Values{"Strict-Transport-Security": "max-age=0"})
	s.Echo("web", 1)
	s.Ingress("api", Values{"enable-cors": "true", "cors-allow-origin": "https://app.test"}, "api.test Prefix / web")
	s.Ingress("shop", Values{"custom-headers": "default/own"}, "shop.test Prefix / web")
	ingresstest.WantHeaders(t, s.Get("http://api.test/", "Origin: https://app.test").Header, "Access-Control-Allow-Origin: https://app.test")
	ingresstest.WantHeaders(t, s.Get("http://api.test/", "Origin: https://other.test").Header, "Access-Control-Allow-Origin: https://home.test")
	ingresstest.WantHeaders(t, s.Get("https://shop.test/").Header, "Strict-Transport-Security: max-age=0")

	s.Service("own", ingresstest.Answer(http.StatusOK, "own", "Access-Control-Allow-Origin: *"))
	s.Ingress("api", Values{"enable-cors": "true", "cors-allow-origin": "https://app.test"}, "api.test Prefix / own")
	ingresstest.WantHeaders(t, s.Get("http://api.test/", "Origin: https://other.test").Header, "Access-Control-Allow-Origin: https://home.test")
}

func TestProxySetHeaders(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"proxy-set-headers": "default/inward"})
	s.ConfigMap("inward", Values{"X-Ingress": "$ingress_name", "X-Internal": "", "X-Forwarded-Proto": "https"})
	web, requests := ingresstest.Record(ingresstest.Answer(http.StatusOK, "web"))
	s.Service("web", web)
	s.Ingress("shop", nil, "shop.test Prefix / web")
	s.Get("http://shop.test/", "X-Ingress: forged", "X-Internal: forged")
	ingresstest.WantHeaders(t, requests.Next(t).Header, "X-Ingress: shop", "X-Internal:", "X-Forwarded-Proto: http | https")
	s.WantFinding(finding.Warning, "proxy-set-headers", "twice")
}

func TestHideHeadersSparesTheProxysOwn(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"hide-headers": "x-powered-by, Access-Control-Allow-Origin, Set-Cookie"})
	s.Service("web", ingresstest.Answer(http.StatusInternalServerError, "web",
		"X-Powered-By: steam", "X-Powered-By: coal", "Access-Control-Allow-Origin: *", "Set-Cookie: a=1", "X-Version: 7"))
	s.Ingress("shop", Values{"enable-cors": "true", "affinity": "cookie"}, "shop.test Prefix / web")
	reply := s.Get("http://shop.test/")
	ingresstest.WantReply(t, reply, http.StatusInternalServerError, "X-Powered-By:", "X-Version: 7", "Access-Control-Allow-Origin: *")
	if cookies := reply.Header.Values("Set-Cookie"); len(cookies) != 1 || !strings.HasPrefix(cookies[0], "INGRESSCOOKIE=") {
		t.Errorf("the cookies are %q", cookies)
	}
}

func TestServerHeader(t *testing.T) {
	ours := "lintel/" + version.String()
	for name, tc := range map[string]struct {
		config          Values
		proxied, ownOne string
	}{
		"by default":             {nil, "", ""},
		"tokens":                 {Values{"server-tokens": "true"}, ours, ours},
		"the backend's alone":    {Values{"allow-backend-server-header": "true"}, "", ""},
		"the backend's, allowed": {Values{"allow-backend-server-header": "true", "server-tokens": "true"}, "Apache", ours},
	} {
		t.Run(name, func(t *testing.T) {
			s := ingresstest.New(t)
			s.Configure(tc.config)
			s.Service("web", ingresstest.Answer(http.StatusOK, "web", "Server: Apache", "X-Pad: avoid browser bug"))
			s.Ingress("shop", nil, "shop.test Prefix / web")
			ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusOK, "Server: "+tc.proxied, "X-Pad:")
			ingresstest.WantReply(t, s.Get("http://unknown.test/"), http.StatusNotFound, "Server: "+tc.ownOne)
		})
	}
}

func TestDefaultTypeIsOnlyForTheProxysOwnAnswers(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"default-type": "application/json", "server-snippet": `location = /ping { return 200 "{}"; }`})
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) { w.Header()["Content-Type"] = nil })
	s.Ingress("shop", nil, "shop.test Prefix / web")
	ingresstest.WantReply(t, s.Get("http://shop.test/ping"), http.StatusOK, "Content-Type: application/json")
	ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusOK, "Content-Type:")
}
