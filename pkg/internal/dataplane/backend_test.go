package dataplane_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

const okResponse = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func sharesOf(p *proxytest.Proxy, requests int) map[string]int {
	counts := map[string]int{}
	for range requests {
		reply := p.Get(plainURL)
		if reply.Status != http.StatusOK {
			reply.Body = fmt.Sprint(reply.Status)
		}
		counts[reply.Body]++
	}
	return counts
}

func TestEndpointsTakeTurnsOverKeptConnections(t *testing.T) {
	peer := func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) }
	counts := sharesOf(serve(t, proxytest.Backend(t, "web", peer, peer, peer), retrying), 30)
	for connection, count := range counts {
		if count != 10 {
			t.Errorf("connection %s carried %d of 30, among %d", connection, count, len(counts))
		}
	}
}

func TestNoEndpointsIs503AndNoRouteIs404(t *testing.T) {
	p := serve(t, &model.Backend{Name: "web"}, retrying)
	expectReply(t, p.Get(plainURL), http.StatusServiceUnavailable, "")
	expectReply(t, p.Get("http://other.test/"), http.StatusNotFound, "")
}

func TestOnlyFailedConnectsEjectAndNeverTheLast(t *testing.T) {
	backend := proxytest.Backend(t, "web", say("ok"), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	backend.Endpoints = append(backend.Endpoints, deadAddress(t))
	if counts := sharesOf(serve(t, backend, model.Transport{}), 30); counts["502"] < 2 || counts["502"] > 4 || counts["500"] < 12 || counts["ok"] < 12 {
		t.Errorf("got %v", counts)
	}

	address := deadAddress(t)
	p := serve(t, &model.Backend{Name: "web", Endpoints: []string{address}}, retrying)
	expectReply(t, p.Get(plainURL), http.StatusBadGateway, "")
	revived, err := net.Listen("tcp", address)
	if err != nil {
		t.Skip("no IPv6 loopback:", err)
	}
	defer revived.Close()
	go func() { _ = http.Serve(revived, say("back")) }()
	expectReply(t, p.Get(plainURL), http.StatusOK, "back")
}

func TestAPostIsRetriedOnlyIfNothingWasSent(t *testing.T) {
	backend := proxytest.Backend(t, "web", echoBody)
	backend.Endpoints = append(backend.Endpoints, deadAddress(t))
	streaming := retrying
	streaming.StreamRequest = true
	for _, transport := range []model.Transport{retrying, streaming} {
		p := serve(t, backend, transport)
		for range 4 {
			expectReply(t, p.Do(http.MethodPost, plainURL, strings.NewReader("order")), http.StatusOK, "order")
		}
	}

	var calls atomic.Int32
	p := serve(t, rawBackend(t, func(w *wire) {
		w.head()
		calls.Add(1)
	}), retrying)
	for method, want := range map[string]int32{http.MethodPost: 1, http.MethodPatch: 1, http.MethodGet: 3} {
		calls.Store(0)
		if expectReply(t, p.Do(method, plainURL, nil), http.StatusBadGateway, ""); calls.Load() != want {
			t.Errorf("%s was sent %d times, want %d", method, calls.Load(), want)
		}
	}
}

func TestAConnectionInDoubtIsNotUsedAgain(t *testing.T) {
	for name, after := range map[string]string{"closed": "", "overlong": "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nforged"} {
		t.Run(name, func(t *testing.T) {
			done := make(chan struct{}, 16)
			p := serve(t, rawBackend(t, func(w *wire) {
				w.head()
				if w.send(okResponse + after); after == "" {
					_ = w.Close()
				}
				done <- struct{}{}
				w.head()
			}), retrying)
			for _, method := range []string{http.MethodGet, http.MethodGet, http.MethodPost, http.MethodPost} {
				expectReply(t, p.Do(method, plainURL, nil), http.StatusOK, "ok")
				<-done
			}
		})
	}
}

func TestKeepaliveBounds(t *testing.T) {
	peer := func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) }
	for want, keepalive := range map[int][]model.Keepalive{
		1: {{}}, 2: {{Requests: 3}}, 6: {{Disabled: true}, {Age: time.Nanosecond}, {Timeout: time.Nanosecond}},
	} {
		for _, bounds := range keepalive {
			if got := len(sharesOf(serveFunc(t, peer, &model.Settings{Keepalive: bounds}), 6)); got != want {
				t.Errorf("%+v: six requests took %d connections, want %d", bounds, got, want)
			}
		}
	}
}

func TestATenantCannotNameALocalAddress(t *testing.T) {
	backend := proxytest.Backend(t, "web", say("inside"))
	backend.Tenant = true
	p := serve(t, backend, retrying, &model.Settings{})
	expectReply(t, p.Get(plainURL), http.StatusBadGateway, "")
	p.Put(&model.Backend{Name: "web", Endpoints: []string{strings.Replace(backend.Endpoints[0], "127.0.0.1", "localhost", 1)}})
	expectReply(t, p.Get(plainURL), http.StatusBadGateway, "")
	p.Put(&model.Settings{AllowLocalTargets: true, ResolveIPv4Only: true})
	expectReply(t, p.Get(plainURL), http.StatusOK, "inside")
}

func TestAProxyPrefersItsOwnZone(t *testing.T) {
	backend := proxytest.Backend(t, "web", say("near"), say("far"))
	backend.Zones = map[string][]string{"here": backend.Endpoints[:1]}
	p := serve(t, backend, retrying)
	for zone, want := range map[string]int{"here": 4, "unhinted": 2} {
		if p.SetZone(zone); sharesOf(p, 4)["near"] != want {
			t.Errorf("in zone %s, want %d of 4 near", zone, want)
		}
	}
}

func TestEWMAAvoidsTheSlowEndpoint(t *testing.T) {
	backend := proxytest.Backend(t, "web", say("fast"), func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(500 * time.Millisecond)
		say("slow")(w, r)
	})
	backend.Balancing.EWMA = true
	if counts := sharesOf(serve(t, backend, retrying), 30); counts["slow"] > 4 {
		t.Errorf("got %v", counts)
	}
}

func TestWeightsSplitARoute(t *testing.T) {
	route := proxytest.Route("/", "")
	route.Backends = []model.RouteBackend{{Name: "never"}, {Name: "a", Weight: 1}, {Name: "b", Weight: 1}}
	p := proxytest.Start(t, proxytest.Host("shop.test", route), proxytest.Backend(t, "a", say("a")), proxytest.Backend(t, "b", say("b")))
	if counts := sharesOf(p, 60); counts["a"] == 0 || counts["b"] == 0 || len(counts) != 2 {
		t.Errorf("got %v", counts)
	}
}
