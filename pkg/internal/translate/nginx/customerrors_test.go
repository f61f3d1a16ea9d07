package nginx_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

// errorsSite has a backend that answers with the status in its path, a Service
// "errors" for Ingresses to name, and a default backend.
func errorsSite(t *testing.T) (*ingresstest.Site, ingresstest.Calls) {
	s := ingresstest.New(t, func(o *translate.Options) {
		o.DefaultBackendService = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "fallback"}
	})
	s.Service("web", func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		ingresstest.Answer(status, "web", "X-From-App: 1", "WWW-Authenticate: Bearer")(w, r)
	})
	page, calls := ingresstest.Record(ingresstest.Answer(http.StatusAccepted, "errors", "Server: Apache", "X-Powered-By: steam"))
	s.Service("errors", page)
	s.Service("fallback", ingresstest.Answer(http.StatusGone, "fallback", "Server: Apache"))
	return s, calls
}

func TestCustomErrorsTellTheErrorBackendWhatHappened(t *testing.T) {
	s, calls := errorsSite(t)
	s.Configure(Values{"hide-headers": "X-Powered-By"})
	s.Ingress("shop", Values{"custom-http-errors": "401, 404", "default-backend": "errors"}, "shop.test Prefix / web")

	reply := s.Do(http.MethodPost, "http://shop.test/404?size=4", strings.NewReader("form"),
		"Accept: application/json", "X-Code: 200", "X-Request-ID: trace-7", "Cookie: lang=cy", "Proxy: evil.test")
	ingresstest.WantReply(t, reply, http.StatusAccepted, "X-From-App:", "WWW-Authenticate:", "Server:", "X-Powered-By:")
	call := calls.Next(t)
	if call.Method != http.MethodPost || call.Host != "shop.test" || call.Target != "/?size=4" || call.Body != "form" {
		t.Errorf("the error backend got %+v", call)
	}
	ingresstest.WantHeaders(t, call.Header, "X-Code: 404", "X-Format: application/json", "X-Original-URI: /404?size=4",
		"X-Namespace: default", "X-Ingress-Name: shop", "X-Service-Name: web", "X-Service-Port: 80",
		"X-Request-ID: trace-7", "X-Forwarded-For: 127.0.0.1", "Cookie: lang=cy", "Proxy:")

	ingresstest.WantReply(t, s.Get("http://shop.test/401"), http.StatusAccepted, "WWW-Authenticate: Bearer")
	ingresstest.WantReply(t, s.Get("http://shop.test/500"), http.StatusInternalServerError, "X-From-App: 1")
}

func TestCustomErrorsWhoAnswers(t *testing.T) {
	const own, global = http.StatusAccepted, http.StatusGone
	list := Values{"custom-http-errors": "404,413", "default-backend": "errors", "proxy-body-size": "1"}
	passing := Values{"custom-http-errors": "404,413", "default-backend": "errors", "proxy-body-size": "1", "disable-proxy-intercept-errors": "true"}
	limited := Values{"proxy-body-size": "1"}
	for name, tc := range map[string]struct {
		config, annotations Values
		// The answers to the backend's 404 and 500, and to the proxy's 413.
		notFound, failed, tooLarge int
	}{
		"an own list":                 {nil, list, own, 500, own},
		"an own list with no backend": {nil, Values{"custom-http-errors": "404", "proxy-body-size": "1"}, global, 500, 413},
		"only the proxy's errors":     {nil, passing, 404, 500, own},
		"the global list":             {Values{"custom-http-errors": "413,500"}, limited, 404, global, global},
		"global, only the proxy's":    {Values{"custom-http-errors": "413,500", "disable-proxy-intercept-errors": "true"}, limited, 404, 500, global},
		"global, with bad entries":    {Values{"custom-http-errors": "200,5xx,500"}, limited, 404, global, 413},
		"own replaces global":         {Values{"custom-http-errors": "500"}, list, own, 500, own},
		"global interception stays":   {Values{"custom-http-errors": "500"}, passing, own, 500, own},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := errorsSite(t)
			s.Configure(tc.config)
			s.Ingress("shop", tc.annotations, "shop.test Prefix / web")
			s.WantStatus(tc.notFound, "http://shop.test/404")
			s.WantStatus(tc.failed, "http://shop.test/500")
			ingresstest.WantReply(t, s.Do(http.MethodPost, "http://shop.test/200", strings.NewReader("too much")), tc.tooLarge)
		})
	}
}

func TestCustomErrorsGlobalListSkipsPathsWithSignIn(t *testing.T) {
	s, _ := errorsSite(t)
	gate := s.Service("gate", ingresstest.Answer(http.StatusOK, ""))[0]
	s.Configure(Values{"custom-http-errors": "500"})
	s.Ingress("shop", Values{"auth-url": "http://" + gate + "/", "auth-signin": "https://login.test/"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusInternalServerError, "http://shop.test/500")
}

func TestCustomErrorsGlobalListCoversClosedRoutes(t *testing.T) {
	s, _ := errorsSite(t)
	s.Configure(Values{"custom-http-errors": "503"})
	s.Ingress("shop", Values{"custom-headers": "default/absent"}, "shop.test Prefix / web")
	ingresstest.WantReply(t, s.Get("http://shop.test/200"), http.StatusGone, "Server:")
}

func TestCustomErrorsOnlyDressARefusal(t *testing.T) {
	s := ingresstest.New(t)
	web, calls := ingresstest.Record(ingresstest.Answer(http.StatusOK, "web"))
	s.Service("web", web)
	s.Service("errors", ingresstest.Answer(http.StatusOK, "errors", "X-Accel-Redirect: /open"))
	s.Ingress("shop", Values{"custom-http-errors": "403", "default-backend": "errors", "denylist-source-range": "127.0.0.0/8"}, "shop.test Prefix / web")
	s.Ingress("open", nil, "shop.test Prefix /open web")
	if reply := s.Get("http://shop.test/"); reply.Body != "errors" || len(calls) > 0 {
		t.Errorf("the client got %q, and the backend %d requests", reply.Body, len(calls))
	}
}

func TestCustomErrorsWithoutAnyBackend(t *testing.T) {
	s := ingresstest.New(t)
	s.Service("web", ingresstest.Answer(http.StatusInternalServerError, "web"))
	s.Ingress("shop", Values{"custom-http-errors": "500"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusNotFound, "http://shop.test/")
	s.WantFinding(finding.Warning, "custom-http-errors", "404")

	s.Ingress("shop", Values{"custom-http-errors": "302"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/")
	s.WantFinding(finding.Invalid, "custom-http-errors", "refused")
}

func TestBlockedClientsGetTheGlobalErrorPage(t *testing.T) {
	s, _ := errorsSite(t)
	s.Configure(Values{"custom-http-errors": "403", "block-user-agents": "Grabber", "block-referers": "spam"})
	s.Ingress("shop", nil, "shop.test Prefix / web")
	s.WantStatus(http.StatusOK, "http://shop.test/200")
	for _, header := range []string{"User-Agent: Grabber", "Referer: spam"} {
		s.WantStatus(http.StatusGone, "http://shop.test/200", header)
		s.WantStatus(http.StatusGone, "http://unknown.test/", header)
	}
}
