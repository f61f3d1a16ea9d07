package nginx_test

import (
	"maps"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func gateSite(t *testing.T, adjust ...func(*translate.Options)) (*ingresstest.Site, *authGate) {
	s := ingresstest.New(t, adjust...)
	s.Echo("web", 1)
	return s, newGate(s)
}

func TestGlobalAuthSparesThoseWhoOptOut(t *testing.T) {
	s, gate := gateSite(t)
	s.Configure(Values{"global-auth-url": gate.url + "/global", "global-auth-signin": "https://login.test/", "global-auth-cache-key": "$http_cookie"})
	s.Ingress("plain", nil, "plain.test Prefix / web")
	s.Ingress("open", Values{"enable-global-auth": "false"}, "open.test Prefix / web")
	s.Ingress("own", Values{"auth-url": gate.url + "/own"}, "own.test Prefix / web")
	s.WantStatus(200, "http://open.test/")
	s.WantStatus(404, "http://unknown.test/")
	s.WantStatus(401, "http://own.test/")
	if target := gate.wantCalls(t, 1)[0].RequestURI; target != "/check/own" {
		t.Errorf("the call went to %s", target)
	}
	// Without global-auth-cache-duration there is no default lifetime.
	s.WantStatus(302, "http://plain.test/")
	s.WantStatus(302, "http://plain.test/")
	gate.wantCalls(t, 2)

	s.Configure(Values{"global-auth-url": "auth.test/check"})
	s.WantStatus(503, "http://plain.test/")
	s.WantFinding(finding.Invalid, "global-auth-url")
}

func TestOnlyTheOperatorMayNameALocalAuthService(t *testing.T) {
	s, gate := gateSite(t, func(o *translate.Options) { o.AllowLocalTargets = false })
	s.Configure(Values{"global-auth-url": gate.url})
	s.Ingress("plain", nil, "plain.test Prefix / web")
	s.Ingress("own", Values{"auth-url": gate.url}, "own.test Prefix / web")
	s.WantStatus(500, "http://own.test/")
	gate.wantCalls(t, 0)
	s.WantStatus(401, "http://plain.test/")
}

func TestAuthProxySetHeaders(t *testing.T) {
	s, gate := gateSite(t)
	s.Configure(Values{"use-forwarded-headers": "true", "compute-full-forwarded-for": "true"})
	s.Ingress("shop", Values{"auth-url": gate.url, "auth-proxy-set-headers": "default/extra"}, "shop.test Prefix / web")
	s.WantStatus(503, "http://shop.test/", admitted)

	s.ConfigMap("extra", Values{"X-Audience": "$host api", " X-Sent-From": "edge", "Cookie": ""}) //nolint:gocritic // a name is trimmed
	hasHeaders(t, s.Through("http://shop.test/", admitted, "Cookie: a=1", "X-Forwarded-For: 192.0.2.1").Header, Values{"X-Audience": "", "Cookie": "a=1"})
	hasHeaders(t, gate.wantCalls(t, 1)[0].Header,
		Values{"X-Audience": "shop.test api", "X-Sent-From": "edge", "Cookie": "", "X-Forwarded-For": "192.0.2.1, 127.0.0.1"})

	s.ConfigMap("extra", Values{"X-Token": "a\nb"})
	s.WantStatus(503, "http://shop.test/", admitted)
	s.WantFinding(finding.Unresolved, `entry "X-Token"`)
}

func TestAuthKeepalive(t *testing.T) {
	s, gate := gateSite(t)
	for _, c := range []struct {
		annotations Values
		connections int
	}{
		{nil, 1},
		{Values{"auth-keepalive": "0"}, 4},
		{Values{"auth-keepalive": "8", "auth-keepalive-requests": "2"}, 2},
		{Values{"auth-keepalive": "8", "auth-keepalive-timeout": "0"}, 4},
	} {
		gate = newGate(s)
		annotations := Values{"auth-url": gate.url}
		maps.Copy(annotations, c.annotations)
		s.Ingress("shop", annotations, "shop.test Prefix / web")
		for range 4 {
			s.WantStatus(200, "http://shop.test/", "X-Verdict: 202")
		}
		peers := map[string]bool{}
		for _, call := range gate.wantCalls(t, 4) {
			peers[call.RemoteAddr] = true
		}
		if len(peers) != c.connections {
			t.Errorf("%v: %d connections, want %d", c.annotations, len(peers), c.connections)
		}
	}
	s.Configure(Values{"use-http2": "false"})
	s.Ingress("shop", Values{"auth-url": gate.url, "auth-keepalive": "8"}, "shop.test Prefix / web")
	s.WantStatus(500, "http://shop.test/", "X-Verdict: 202")
	s.WantStatus(200, "http://shop.test/", admitted)
}

func TestAuthAccessLog(t *testing.T) {
	s, gate := gateSite(t)
	s.Ingress("shop", Values{"auth-url": gate.url}, "shop.test Prefix / web")
	for _, enabled := range []string{"false", "true"} {
		s.Configure(Values{"enable-auth-access-log": enabled, "log-format-upstream": "$request_uri $status"})
		s.WantStatus(200, "http://shop.test/"+enabled, "X-Verdict: 202")
		untilTrue(t, "the request's line", func() bool { return strings.Contains(s.Stdout(), "/"+enabled+" 200") })
	}
	if got, want := s.Stdout(), "/false 200\n/true 202\n/true 200\n"; got != want {
		t.Errorf("the log is %q, want %q", got, want)
	}
}

func TestAuthMistakesNeverOpenARoute(t *testing.T) {
	s, gate := gateSite(t)
	s.Ingress("open", nil, "shop.test Prefix / web")
	for _, c := range []struct {
		name, text string
		status     int
	}{
		{"auth-url", "/check", 503},
		{"auth-url", "ftp://auth.test/", 503},
		{"auth-url", gate.url + "?a=%20", 503},
		{"auth-url", gate.url + "/$nothing", 503},
		{"auth-method", "get", 503},
		{"auth-always-set-cookie", "yes", 503},
		{"auth-request-redirect", "$request_uri", 503},
		{"auth-response-headers", "X-User X-Groups", 503},
		{"auth-proxy-set-headers", "bare-name", 503},
		{"auth-cache-duration", "200 5m; 401 1m", 503},
		{"auth-cache-duration", "200 401", 503},
		{"auth-cache-key", "$host/$uri", 401},
		{"auth-signin", "https://login.test/#top", 401},
	} {
		annotations := Values{"auth-url": gate.url}
		annotations[c.name] = c.text
		s.Ingress("admin", annotations, "shop.test Prefix /admin web")
		s.WantStatus(c.status, "http://shop.test/admin")
		s.WantFinding(map[int]finding.Severity{503: finding.Invalid, 401: finding.Warning}[c.status], c.name+"]")
	}
	s.Ingress("admin", Values{"auth-url": "https://$host/oauth2/auth"}, "- Prefix /admin web")
	s.WantFinding(finding.Warning, "a client can choose the auth service")
}

func TestAnEmptyGuardIsPointedOut(t *testing.T) {
	s, _ := gateSite(t)
	s.Ingress("shop", Values{"auth-url": ""}, "shop.test Prefix / web")
	s.WantStatus(200, "http://shop.test/")
	s.WantFinding(finding.Warning, "auth-url", "guards nothing")
}

func TestTheAuthCallSharesTheRequestID(t *testing.T) {
	s, gate := gateSite(t)
	s.Ingress("shop", Values{"auth-url": gate.url, "auth-keepalive": "8", "auth-keepalive-share-vars": "true"}, "shop.test Prefix / web")
	id := s.Through("http://shop.test/", admitted).Header.Get("X-Request-Id")
	want(t, "the length of the request's id", len(id), 32)
	want(t, "the call's id", gate.wantCalls(t, 1)[0].Header.Get("X-Request-Id"), id)
}
