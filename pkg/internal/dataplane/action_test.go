package dataplane_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/filter/apikey"
	"lintel.dev/lintel/pkg/internal/filter/breaker"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestRoutesThatShareAnActionFollowItsSecret(t *testing.T) {
	keys := func(key string) *model.Secret {
		return &model.Secret{Name: "keys", Opaque: fmt.Appendf(nil, `{%q:"holder"}`, apikey.Digest([]byte(key)))}
	}
	guarded := func(path string) model.Route {
		return proxytest.Route(path, "web", apikey.Config{Header: "X-Key", Secret: "keys"})
	}
	p := serveFunc(t, say("ok"), keys("old"), proxytest.Host("a.test", guarded("/a")), proxytest.Host("b.test", guarded("/b")))
	expect := func(key string, status int, urls ...string) {
		t.Helper()
		for _, url := range urls {
			if got := p.Get(url, "X-Key: "+key).Status; got != status {
				t.Errorf("%s with the %s key gives %d, want %d", url, key, got, status)
			}
		}
	}
	// This version takes the route, and with it the Secret, from the last.
	p.Put(proxytest.Host("b.test", guarded("/c"), guarded("/b")))
	p.Put(keys("new"))
	expect("old", http.StatusUnauthorized, "http://a.test/a", "http://b.test/b", "http://b.test/c")
	expect("new", http.StatusOK, "http://a.test/a", "http://b.test/b", "http://b.test/c")

	p.Apply(model.Delta{Delete: []model.Key{proxytest.Host("a.test").Key()}})
	expect("new", http.StatusOK, "http://b.test/b")
	if rejections := p.Apply(model.Delta{Delete: []model.Key{keys("").Key()}}); len(rejections) != 2 {
		t.Errorf("Without the Secret, each route should be rejected: %+v", rejections)
	}
	expect("new", http.StatusServiceUnavailable, "http://b.test/b", "http://b.test/c")
}

func TestAnActionsStateLastsAsLongAsSomeRouteHasIt(t *testing.T) {
	fragile := func(name string) *model.Host {
		return proxytest.Host(name, proxytest.Route("/", "web", breaker.Config{Backend: "web", Failures: 1, OpenFor: 1 << 50}))
	}
	p := serveFunc(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, fragile("a.test"))
	expectReply(t, p.Get("http://a.test/"), http.StatusBadGateway, "")
	p.Put(fragile("b.test"))
	p.Put(proxytest.Host("a.test"))
	p.Put(fragile("c.test"))
	expectReply(t, p.Get("http://c.test/"), http.StatusServiceUnavailable, "")

	p.Put(proxytest.Host("b.test"), proxytest.Host("c.test"))
	p.Put(fragile("a.test"))
	expectReply(t, p.Get("http://a.test/"), http.StatusBadGateway, "")
}

func TestAHostWithAGarbledRouteKeepsItsLastVersion(t *testing.T) {
	p := serveFunc(t, say("ok"))
	garbled := model.EncodeHost(proxytest.Host("shop.test"), []model.RouteText{`{"match":7}`})
	if rejections := p.Apply(model.Delta{Put: []model.Entry{garbled}}); len(rejections) != 1 || !strings.Contains(rejections[0].Reason, "decoding") {
		t.Errorf("got %+v", rejections)
	}
	expectReply(t, p.Get(plainURL), http.StatusOK, "ok")
}
