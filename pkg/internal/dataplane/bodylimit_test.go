package dataplane_test

import (
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestABodyLimitMayExemptHTTP2(t *testing.T) {
	route := proxytest.Route("/", "web", bodylimit.Config{MaxBytes: 2, OnlyHTTP1: true})
	p := proxytest.Start(t, proxytest.Backend(t, "web", http.HandlerFunc(echoBody)), proxytest.Host("shop.test", route))
	expectReply(t, p.Do(http.MethodPost, plainURL, strings.NewReader("long")), http.StatusRequestEntityTooLarge, "")
	expectReply(t, proxytest.Send(t, overHTTP2(p), http.MethodPost, secureURL, strings.NewReader("long")), http.StatusOK, "long")
}
