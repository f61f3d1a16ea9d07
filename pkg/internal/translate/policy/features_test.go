package policy_test

import (
	"bufio"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/await"
)

// trust stores a server's certificate in the ConfigMap "ca".
func trust(s *ingresstest.Site, server *httptest.Server) {
	s.ConfigMap("ca", Values{"ca.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
}

func awaitStatus(t *testing.T, s *ingresstest.Site, status int, url string, header ...string) {
	t.Helper()
	await.Until(t, http.StatusText(status), func() error {
		if got := s.Get(url, header...).Status; got != status {
			return errors.New(http.StatusText(got))
		}
		return nil
	})
}

func TestPasswordAndAuthService(t *testing.T) {
	gate := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("X-User", "ada"); r.Header.Get("X-Forwarded-Uri") != "/open" {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer gate.Close()
	s := newSite(t)
	trust(s, gate)
	s.Secret("users", Values{"auth": "ada:{PLAIN}tea"})
	const login = "Authorization: Basic YWRhOnRlYQ=="
	attach(s, "password", onGateway, "basicAuth: {secretRef: {name: users}}")
	attach(s, "gate", onRoute, "externalAuth: {url: %q}", gate.URL)
	s.WantStatus(500, "http://shop.test/open", login)

	attach(s, "gate", onRoute, "externalAuth: {url: %q, caRef: {name: ca}, responseHeaders: [X-User]}", gate.URL)
	ingresstest.WantReply(t, s.Get("http://shop.test/open"), 401, `WWW-Authenticate: Basic realm="Restricted"`)
	s.WantStatus(403, "http://shop.test/closed", login, "X-Forwarded-Uri: /open")
	ingresstest.WantHeaders(t, s.Through("http://shop.test/open", login, "X-User: root").Header, "X-User: ada", "Authorization:")
}

func TestAPIKeysAndTheirLimits(t *testing.T) {
	s := newSite(t)
	s.Secret("keys", Values{"ada": "0123456789abcdef\n", "ben": "fedcba9876543210"})
	attach(s, "keys", onRoute+","+onIngress,
		"apiKey: {secretRef: {name: keys}, clientHeader: X-Client}, rateLimit: {limits: [{requests: 2, per: 1h, claim: sub}]}")
	const ada, ben = "X-API-Key: 0123456789abcdef", "X-API-Key: fedcba9876543210"
	s.WantStatus(401, "http://shop.test/")
	s.WantStatus(401, "http://shop.test/", "X-API-Key: 0123456789abcdeg")
	ingresstest.WantHeaders(t, s.Through("http://shop.test/", ada, "X-Client: ben").Header, "X-Client: ada", "X-API-Key:")
	s.WantStatus(200, "http://wiki.test/", ada)
	s.WantStatus(429, "http://shop.test/", ada)
	s.WantStatus(200, "http://shop.test/", ben)

	s.Secret("keys", Values{"ada": "0123456789abcdef"})
	s.WantStatus(401, "http://shop.test/", ben)
}

func TestLimitByHeader(t *testing.T) {
	s := newSite(t)
	attach(s, "limit", onRoute, "rateLimit: {limits: [{requests: 5, per: 1h, burst: 1, header: X-Team}]}")
	for _, header := range []string{"X-Team: a", "X-Team: b", "X-Other: c"} {
		s.WantStatus(200, "http://shop.test/", header)
		s.WantStatus(429, "http://shop.test/", header)
	}
}

func TestBodyLimitCompressionAndWAF(t *testing.T) {
	s := newSite(t)
	attach(s, "tuned", onIngress, "bodyLimit: 2Mi, compression: {minBytes: 1}")
	ingresstest.WantReply(t, s.Do("POST", "http://wiki.test/", strings.NewReader(strings.Repeat("x", 1<<20+1))), 200)
	ingresstest.WantReply(t, s.Get("http://wiki.test/", "Accept-Encoding: gzip"), 200, "Content-Encoding: gzip")

	const attack = "http://shop.test/?id=1%27%20OR%20%271%27%3D%271"
	attach(s, "waf", onRoute, `waf: {rules: 'SecRule ARGS:debug "on" "id:1,deny,status:406"'}`)
	s.WantStatus(200, "http://shop.test/?id=1")
	s.WantStatus(406, "http://shop.test/?debug=on")
	s.WantStatus(403, attack)
	attach(s, "waf", onRoute, "waf: {mode: Detect}")
	s.WantStatus(200, attack)
	conn := s.Dial(proxytest.HTTP)
	_, _ = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 13107201\r\n\r\n")
	if line, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, " 413 ") {
		t.Errorf("a body over the WAF's limit got %q", line)
	}
}

func TestCircuitBreaker(t *testing.T) {
	s := newSite(t)
	var status atomic.Int64
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	attach(s, "breaker", onRoute, "circuitBreaker: {failures: 2, openFor: 1h}")
	for _, c := range [][2]int{{500, 500}, {404, 404}, {500, 500}, {502, 502}, {200, 503}} {
		status.Store(int64(c[0]))
		s.WantStatus(c[1], "http://shop.test/")
	}
	s.WantStatus(503, "http://shop.test/admin")
	s.WantStatus(200, "http://blog.test/")
}

func TestHealthCheck(t *testing.T) {
	s := newSite(t)
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "well") },
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	attach(s, "probe", onRoute+","+onIngress, "healthCheck: {path: /healthz, interval: 1s, failures: 1}")
	for _, url := range []string{"http://shop.test/", "http://wiki.test/"} {
		await.Until(t, "the sick endpoint to be passed over", func() error {
			for range 20 {
				if s.Get(url).Body != "well" {
					return errors.New("it still answers")
				}
			}
			return nil
		})
	}
}
