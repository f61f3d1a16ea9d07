package dataplane_test

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/tally"
	"lintel.dev/lintel/test/await"
)

func TestAHostIsCountedAlsoAfterItsRemoval(t *testing.T) {
	host := proxytest.Host("shop.test", proxytest.Route("/ok", "web"), proxytest.Route("/broken", "missing"))
	p := proxytest.Start(t, host, proxytest.Backend(t, "web", say("hello")), &model.Settings{TLS: model.ServerTLS{RejectUnknown: true}})
	// A request is counted after its answer is sent.
	expect := func(want tally.ByHost) {
		t.Helper()
		got := tally.ByHost{}
		await.Until(t, "the counts", func() error {
			if got.Add(p.Traffic().Drain()); !maps.Equal(got, want) {
				return fmt.Errorf("got %+v, want %+v", got, want)
			}
			return nil
		})
	}
	for url, status := range map[string]int{
		"http://SHOP.test/ok": http.StatusOK, "http://shop.test/broken": http.StatusServiceUnavailable,
		"http://shop.test/": http.StatusNotFound, "http://invented.test/": http.StatusNotFound,
	} {
		if got := p.Get(url).Status; got != status {
			t.Errorf("%s: %d, want %d", url, got, status)
		}
	}
	// This client does not trust the certificate.
	_ = tls.Client(p.Dial(proxytest.HTTPS), &tls.Config{ServerName: "shop.test"}).Handshake()
	expect(tally.ByHost{"shop.test": {Requests: 4, ServerErrors: 1, NotFound: 1, TLSFailures: 1}, tally.Other: {Requests: 1, NotFound: 1}})

	p.Apply(model.Delta{Delete: []model.Key{host.Key()}})
	p.Get("http://shop.test/ok")
	if _, err := handshake(t, p, &tls.Config{ServerName: "Shop.test"}); err == nil {
		t.Error("A name without a host got a certificate")
	}
	expect(tally.ByHost{"shop.test": {Requests: 2, NotFound: 1, TLSFailures: 1}})
}
