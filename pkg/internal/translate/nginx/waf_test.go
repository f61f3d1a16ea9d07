package nginx_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

const sqlInjection = "?id=1%27%20OR%20%271%27%3D%271"

func wafSite(t *testing.T, config Values) *ingresstest.Site {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	config["allow-snippet-annotations"], config["annotations-risk-level"] = "true", "Critical"
	s.Configure(config)
	return s
}

func TestWAFOnlyDetectsByDefault(t *testing.T) {
	s := wafSite(t, Values{})
	s.Ingress("shop", Values{"enable-modsecurity": "true", "enable-owasp-core-rules": "true", "modsecurity-transaction-id": "waf-$http_x_id"},
		"shop.test Prefix / web")
	s.WantFinding(finding.Note, "blocks nothing")
	s.WantStatus(200, "http://shop.test/"+sqlInjection, "X-Id: 7")
	untilTrue(t, "the match in the log", func() bool { return s.Logs.FilterField(zap.Int("rule", 942100)).Len() > 0 })
	entry := s.Logs.FilterField(zap.Int("rule", 942100)).All()[0].ContextMap()
	if got := fmt.Sprint(entry["transaction"], " ", entry["in"], entry["blocked"], " ", entry["name"]); got != "waf-7 [ARGS:id] false shop" {
		t.Errorf("the entry is %v", entry)
	}
}

func TestWAFCoreRules(t *testing.T) {
	s := wafSite(t, Values{
		"enable-modsecurity": "true", "enable-owasp-modsecurity-crs": "true",
		"modsecurity-snippet": "Include /etc/nginx/modsecurity/modsecurity.conf\nSecRuleEngine On\nSecAuditLog /var/log/audit.log",
	})
	s.WantFinding(finding.Note, "line 3", "rules get no files")
	s.Ingress("shop", nil, "shop.test Prefix / web")
	s.Ingress("off", Values{"enable-modsecurity": "false"}, "off.test Prefix / web")
	s.Ingress("tuned", Values{"enable-owasp-core-rules": "true", "modsecurity-snippet": `SecRuleRemoveByTag "attack-sqli"`}, "tuned.test Prefix / web")
	s.WantStatus(200, "http://shop.test/?id=1")
	s.WantStatus(403, "http://shop.test/"+sqlInjection)
	s.WantStatus(200, "http://off.test/"+sqlInjection)
	s.WantStatus(200, "http://tuned.test/"+sqlInjection)
	s.WantStatus(403, "http://tuned.test/?q=%3Cscript%3Ealert(1)%3C/script%3E")

	http2 := s.Transport()
	http2.ForceAttemptHTTP2 = true
	for body, want := range map[string]int{`{"name": "Ada"}`: 200, `{"name": "1' OR '1'='1"}`: 403, `{"name`: 400} {
		for protocol, transport := range map[string]*http.Transport{"HTTP/1.1": s.Transport(), "HTTP/2": http2} {
			if reply := proxytest.Send(t, transport, "POST", "https://shop.test/", strings.NewReader(body), "Content-Type: application/json"); reply.Status != want {
				t.Errorf("%s %s: status %d, want %d", protocol, body, reply.Status, want)
			}
		}
	}
}

func TestWAFSnippet(t *testing.T) {
	s := wafSite(t, Values{})
	s.Ingress("shop", Values{"enable-modsecurity": "true", "modsecurity-snippet": `
		SecRuleEngine On
		SecRequestBodyLimit 300000
		SecRule REQUEST_HEADERS:User-Agent \"scanner\" \"id:1,log,deny,status:406,msg:\'A scanner\'\"
		SecRule ARGS_POST:role "@streq admin" "id:2,phase:2,deny"
		SecRule REQUEST_URI "@beginsWith /old" "id:3,phase:1,redirect:https://new.test/"
	`}, "shop.test Prefix / web")
	s.WantNoFindings()
	s.WantStatus(406, "http://shop.test/", "User-Agent: a scanner")
	hasHeaders(t, s.WantStatus(302, "http://shop.test/old").Header, Values{"Location": "https://new.test/"})

	padding := "a=" + strings.Repeat("x", 200_000)
	for body, want := range map[string]int{padding + "&role=guest": 200, padding + "&role=admin": 403, padding + padding: 413, strings.Repeat("b=1&", 1000) + "role=admin": 400} {
		// A reader of unknown length is sent in chunks.
		reply := s.Do("POST", "http://shop.test/", io.MultiReader(strings.NewReader(body)), "Content-Type: application/x-www-form-urlencoded")
		if reply.Status != want || want == 200 && ingresstest.Received(t, reply).BodyBytes != int64(len(body)) {
			t.Errorf("...%s: status %d, want %d and the whole body", body[len(body)-10:], reply.Status, want)
		}
	}
}

func TestWAFInspectsResponses(t *testing.T) {
	s := wafSite(t, Values{})
	release := make(chan struct{})
	s.Service("pages", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("X-Debug", r.Header.Get("X-Debug"))
		if r.URL.Path == "/stream" {
			_ = http.NewResponseController(w).Flush()
			<-release
		}
		_, _ = io.WriteString(w, r.URL.RawQuery)
	})
	s.Ingress("shop", Values{"enable-modsecurity": "true", "modsecurity-snippet": `
		SecRuleEngine On
		SecResponseBodyAccess On
		SecResponseBodyMimeType text/plain
		SecRule RESPONSE_HEADERS:X-Debug "on" "id:1,phase:3,deny,status:502"
		SecRule RESPONSE_BODY "secret" "id:2,phase:4,deny"
	`}, "shop.test Prefix / pages")
	s.WantStatus(502, "http://shop.test/", "X-Debug: on")
	s.WantStatus(403, "http://shop.test/?secret")
	if body := s.WantStatus(200, "http://shop.test/?public").Body; body != "public" {
		t.Errorf("the body is %q", body)
	}

	// A stream's head is not held back, so a rule can only cut it short.
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://shop.test/stream?secret", nil)
	response, err := s.Transport().RoundTrip(request)
	if close(release); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("the stream ended as if it were whole: %q", body)
	}
}

func TestBadWAFRulesCloseTheirRoutes(t *testing.T) {
	s := wafSite(t, Values{"enable-modsecurity": "true", "modsecurity-snippet": `SecAction "id:1,pass,nolog"`})
	s.Ingress("good", nil, "good.test Prefix / web")
	s.Ingress("bad", Values{"modsecurity-snippet": "SecRuleEngine On\n\nInclude /etc/rules.conf"}, "bad.test Prefix / web")
	s.Ingress("clash", Values{"modsecurity-snippet": `SecAction "id:1,pass"`}, "clash.test Prefix / web")
	s.WantFinding(finding.Invalid, "default/bad", "line 3", "cannot be included")
	s.WantFinding(finding.Unresolved, "default/clash", "line 1 of the global rules")
	s.WantStatus(503, "http://bad.test/")
	s.WantStatus(503, "http://clash.test/")
	s.WantStatus(200, "http://good.test/")

	s.Configure(Values{"enable-modsecurity": "true", "modsecurity-snippet": "SecRuleEngine Maybe"})
	s.WantFinding(finding.Invalid, "ConfigMap", "line 1")
	s.WantStatus(503, "http://good.test/")
	s.WantStatus(503, "http://unknown.test/")
}
