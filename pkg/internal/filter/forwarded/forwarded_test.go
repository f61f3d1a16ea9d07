package forwarded_test

import (
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/filter/forwarded"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestTheChainGrowsFromXForwardedForWhicheverHeaderNamesTheClient(t *testing.T) {
	seen := make(chan http.Header, 1)
	var config model.FilterConfig = forwarded.Config{AppendFor: true, ForHeader: "CF-Connecting-IP"}
	p := proxytest.Start(t, proxytest.Host("shop.test", proxytest.Route("/", "web", config)),
		proxytest.Backend(t, "web", func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header }))
	reply := p.Get("http://shop.test/", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 192.0.2.2", "CF-Connecting-IP: 192.0.2.3",
		"X-Request-ID: a", "X-Request-ID: b", "Connection: x-real-ip, X-Hop", "X-Hop: 1")
	if reply.Status != http.StatusOK {
		t.Fatalf("got %d", reply.Status)
	}
	got := <-seen
	for name, want := range map[string]string{
		"X-Forwarded-For": "192.0.2.1, 192.0.2.2, 127.0.0.1", "X-Original-Forwarded-For": "192.0.2.3",
		"X-Request-ID": "a, b", "X-Real-IP": "127.0.0.1", "X-Hop": "",
	} {
		if got.Get(name) != want {
			t.Errorf("%s is %q, want %q", name, got.Get(name), want)
		}
	}
}
