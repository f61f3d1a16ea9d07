//go:build linux && suite

package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"
)

// gatewayRoutes have the limits that only Gateway API and RoutePolicy set. The key set is at a URL.
const gatewayRoutes = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public}
spec: {gatewayClassName: lintel, listeners: [{name: http, protocol: HTTP, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: gateway}
spec:
  parentRefs: [{name: public}]
  hostnames: [gateway.test]
  rules:
    - matches: [{path: {value: /mirrored}}]
      filters: [{type: RequestMirror, requestMirror: {backendRef: {name: plain, port: 80}}}]
      backendRefs: [{name: plain, port: 80}]
    - {name: waf, matches: [{path: {value: /waf}}], backendRefs: [{name: plain, port: 80}]}
    - {name: jwt, matches: [{path: {value: /jwt}}], backendRefs: [{name: plain, port: 80}]}
---
apiVersion: edge.lintel.dev/v1alpha1
kind: RoutePolicy
metadata: {name: waf}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: gateway, sectionName: waf}]
  waf: {}
---
apiVersion: edge.lintel.dev/v1alpha1
kind: RoutePolicy
metadata: {name: jwt}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: gateway, sectionName: jwt}]
  jwt: {issuer: "https://issuer.test", audiences: [shop], jwks: {url: "http://%s/large"}}
`

func filler(size int) string { return strings.Repeat("a", size) }

func declares(name, path string, size int) string {
	return head("POST", name, path) + fmt.Sprintf("Content-Length: %d\r\n\r\n", size)
}

// A refusal is quick if it comes while the request is unfinished, and no time-out is near.
func TestLimitsOfRequests(t *testing.T) {
	t.Parallel()
	backend := target(t)
	var attempts atomic.Int32
	p := startProxy(t, setup{
		settings:  values{"client-header-timeout": "600", "client-body-timeout": "600"},
		manifests: fmt.Sprintf(gatewayRoutes, backend),
		routes: []route{
			{name: "plain", backend: backend},
			{"loop", backend, values{"configuration-snippet": "rewrite ^ /again last;"}},
			{"pattern", backend, values{"configuration-snippet": `if ($uri ~ "^/(?=a)(a+)+$") { return 204; }`}},
			{"growth", backend, values{"configuration-snippet": "set $a $uri;" + strings.Repeat("set $a $a$a;", 40)}},
			{"guarded", backend, values{"auth-url": fmt.Sprintf("http://%s/large", backend)}},
			{"retried", serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				attempts.Add(1)
				w.WriteHeader(http.StatusBadGateway)
			})), values{"proxy-next-upstream": "http_502", "proxy-next-upstream-tries": "1000000"}},
		},
	})
	get, chunked := head("GET", "plain", "/"), head("POST", "plain", "/")+"Transfer-Encoding: chunked\r\n\r\n"
	field := "A: " + filler(kib-5) + "\r\n"
	extended := "1;" + filler(kib) + "\r\nx\r\n"
	cases := []struct {
		limit string
		// within is a whole request that is served, and past the start of one that is refused.
		within, past string
		status       int
	}{
		{"request line", head("GET", "plain", "/"+filler(8*kib-16)) + "\r\n", "GET /" + filler(8*kib), 414},
		{"one header", get + "A: " + filler(8*kib-5) + "\r\n\r\n", get + "A: " + filler(8*kib), 400},
		{"all headers", get + strings.Repeat(field, 31) + "\r\n", get + strings.Repeat(field, 32), 400},
		{"stated body", declares("plain", "/", mib) + filler(mib), declares("plain", "/", mib+1), 413},
		{"chunked body", chunked + "100000\r\n" + filler(mib) + "\r\n0\r\n\r\n", chunked + "fffffff\r\n" + filler(mib+1), 413},
		{"chunk line", chunked + "0;" + filler(4*kib-3) + "\r\n\r\n", chunked + "0;" + filler(4*kib), 400},
		{"trailers", chunked + "0\r\n" + strings.Repeat(field, 32) + "\r\n", chunked + "0\r\n" + strings.Repeat(field, 33), 400},
		{"chunk extensions", chunked + strings.Repeat(extended, 16) + "0\r\n\r\n", chunked + strings.Repeat(extended, 17), 400},
		{"body for a mirror", declares("gateway", "/mirrored", 2*mib) + filler(2*mib), declares("gateway", "/mirrored", 100*mib+1), 413},
		{"body for a WAF", head("GET", "gateway", "/waf") + "\r\n", declares("gateway", "/waf", 12800*kib+1), 413},
		{"reroutes", "", head("GET", "loop", "/") + "\r\n", 500},
		{"backtracking", head("GET", "pattern", "/b") + "\r\n", head("GET", "pattern", "/"+filler(100)+"b") + "\r\n", 500},
		{"value of set", "", head("GET", "growth", "/") + "\r\n", 500},
		{"attempts", "", head("GET", "retried", "/") + "\r\n", 502},
		{"key set", "", head("GET", "gateway", "/jwt") + "Authorization: Bearer eyJhbGciOiJSUzI1NiJ9.e30.AAAA\r\n\r\n", 503},
		{"body of an auth service's answer", "", head("GET", "guarded", "/") + "\r\n", 200},
	}
	p.withstand(t, usualGrowth, func() {
		for _, c := range cases {
			if c.within != "" {
				conn := dial(t, p.HTTP, c.within)
				if status, err := readStatus(bufio.NewReader(conn)); status != http.StatusOK {
					t.Errorf("Within the limit on the %s: got %d, %v", c.limit, status, err)
				}
				conn.Close()
			}
			conn := dial(t, p.HTTP, c.past)
			if status, err := readStatus(bufio.NewReader(conn)); status != c.status {
				t.Errorf("Past the limit on the %s: got %d, %v; want %d", c.limit, status, err, c.status)
			}
			if c.status/100 == 4 {
				flood(conn, "a")
			}
			conn.Close()
		}
		if attempts.Load() != 64 {
			t.Errorf("There were %d attempts", attempts.Load())
		}
		limitsOfHTTP2(t, p)
	})
}

func limitsOfHTTP2(t *testing.T, p *proxy) {
	f := dialHTTP2(t, p.HTTP)
	defer f.conn.Close()
	for _, c := range []struct {
		limit, status string
		block         []byte
	}{
		{"request line", "414", requestFields("GET", "plain", "/"+filler(8*kib))},
		{"one header", "400", requestFields("GET", "plain", "/", "a", filler(8*kib))},
		{"all headers", "431", requestFields("GET", "plain", "/", strings.Fields(strings.Repeat("a b ", 1000))...)},
		{"stated body", "413", requestFields("POST", "plain", "/", "content-length", fmt.Sprint(mib+1))},
	} {
		f.openWith(http2.HeadersFrameParam{BlockFragment: c.block, EndHeaders: true})
		if response, err := next[*http2.MetaHeadersFrame](f); err != nil || response.PseudoValue("status") != c.status {
			t.Fatalf("Past the limit on the %s, over HTTP/2: got %v, %v; want %s", c.limit, response, err, c.status)
		}
	}

	f = dialHTTP2(t, p.HTTP)
	defer f.conn.Close()
	for range 129 {
		f.open("GET", "plain", "/hang")
	}
	if refusal, err := next[*http2.RSTStreamFrame](f); err != nil || refusal.StreamID != f.stream {
		t.Errorf("One stream too many got %v, %v", refusal, err)
	}
}

func TestLimitOfUDPClients(t *testing.T) {
	t.Parallel()
	const limit = 8192
	backend, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer backend.Close()
	go func() {
		for datagram := make([]byte, 16); ; {
			n, from, err := backend.ReadFrom(datagram)
			if err != nil {
				return
			}
			_, _ = backend.WriteTo(datagram[:n], from)
		}
	}()
	port := newPort()
	p := startProxy(t, setup{
		descriptors: 2*limit + kib,
		settings:    values{"proxy-stream-responses": "2", "disable-stream-access-log": "true"},
		flags:       []string{"--udp-services-configmap=default/udp", "--backend=dns=" + backend.LocalAddr().String()},
		manifests: document(t, configMap("default", "udp", values{port: "default/dns:53"})) +
			"---\n{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {ports: [{port: 53, protocol: UDP}]}}",
	})
	ask := func(client int, wait time.Duration) error {
		from := &net.UDPAddr{IP: net.IPv4(127, 1, byte(client>>8), byte(client)), Port: 5353}
		conn, err := (&net.Dialer{LocalAddr: from}).Dial("udp", "127.0.0.1:"+port)
		must(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "hello")
		must(t, errors.Join(err, conn.SetDeadline(time.Now().Add(wait))))
		_, err = conn.Read(make([]byte, 16))
		return err
	}
	before := p.peak(t)
	for client := range limit {
		must(t, ask(client, patience))
	}
	if ask(limit, time.Second) == nil {
		t.Error("One client too many was answered")
	}
	must(t, errors.Join(ask(0, patience), p.Expect(t.Context(), "http://bystander.test/", http.StatusOK)))
	grown := p.peak(t) - before
	if t.Logf("%d sessions raised the peak of resident memory by %d MiB", limit, grown/mib); grown > limit*32*kib {
		t.Error("That is more than 32 KiB each")
	}
}
