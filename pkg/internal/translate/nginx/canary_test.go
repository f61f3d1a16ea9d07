package nginx_test

import (
	"fmt"
	"maps"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

func TestCanaryChoice(t *testing.T) {
	s := echoSite(t, []string{"main", "next"})
	s.Ingress("main", nil, "shop.test Prefix / main")
	main, next, either := []string{"main/0"}, []string{"next/0"}, []string{"main/0", "next/0"}
	byHeader := Values{"canary-by-header": "X-Try", "canary-by-cookie": "try", "canary-weight": "100"}
	for _, test := range []struct {
		annotations Values
		header      []string
		want        []string
	}{
		{nil, nil, main},
		{Values{"canary-weight": "100"}, nil, next},
		{Values{"canary-weight": "500", "canary-weight-total": "1000"}, nil, either},
		{Values{"canary-weight": "10", "canary-weight-total": "10"}, nil, either},
		{Values{"canary-weight": "100.0"}, nil, main},
		{byHeader, []string{"X-Try: never", "Cookie: try=always"}, main},
		{byHeader, []string{"X-Try: maybe", "Cookie: try=never"}, main},
		{byHeader, []string{"X-Try: Never"}, next},
		{Values{"canary-by-cookie": "try"}, []string{"Cookie: a=b; try=always"}, next},
		{Values{"canary-by-header": "X-Try", "canary-by-header-value": "v2"}, []string{"X-Try: v2"}, next},
		{Values{"canary-by-header": "X-Try", "canary-by-header-value": "v2"}, []string{"X-Try: always"}, main},
		{Values{"canary-by-header": "X-Try", "canary-by-header-pattern": `v\d$`}, []string{"X-Try: dev2"}, next},
		{Values{"canary-by-header": "X-Try", "canary-by-header-pattern": `v\d$`}, []string{"X-Try: V2"}, main},
		{Values{"canary-by-header": "X-Try", "canary-by-header-pattern": "(", "canary-weight": "100"}, []string{"X-Try: ("}, main},
	} {
		annotations := Values{"canary": "true"}
		maps.Copy(annotations, test.annotations)
		s.Ingress("canary", annotations, "shop.test Prefix / next")
		// At a share of a tenth, 250 requests miss a side once in 10^11 runs.
		requests := map[int]int{1: 5, 2: 250}[len(test.want)]
		want(t, fmt.Sprint(test.annotations, test.header), spread(s, requests, "http://shop.test/", test.header...), test.want)
	}
}

func TestCanaryReach(t *testing.T) {
	s := echoSite(t, []string{"main", "docs", "next", "later"})
	s.Ingress("canary", Values{"canary": "true", "canary-weight": "100", "allowlist-source-range": "office", "rewrite-target": "/x"},
		"shop.test Prefix /a next", "shop.test Exact /docs next", "lonely.test Prefix / next")
	s.Ingress("main", nil, "shop.test Prefix /a main", "shop.test Prefix /b main", "shop.test Prefix /docs docs", "other.test Prefix / main")
	s.Ingress("second", Values{"canary": "true", "canary-weight": "100"}, "shop.test Prefix /a later")
	wantRouted(t, s, map[string]string{
		"http://shop.test/a": "next", "http://shop.test/b": "next", "http://shop.test/docs": "docs", "http://other.test/": "main", "http://lonely.test/": "",
	})
	want(t, "the canary's target", s.Through("http://shop.test/a/1").Target, "/a/1")
	s.WantFinding(finding.Warning, "Ingress default/canary", `also splits "/b"`)
	s.WantFinding(finding.Warning, "Ingress default/main", "the canary Ingress default/canary splits this path too")
	s.WantFinding(finding.Warning, "rewrite-target", "no effect on a canary")
	s.WantFinding(finding.Warning, "no main rule on shop.test")
	s.WantFinding(finding.Warning, "no main Ingress serves lonely.test")
	s.WantFinding(finding.Warning, "Ingress default/second", "already has a canary")
	want(t, "differs", s.WantFinding(finding.Warning, "also splits the traffic of other.test").Differs, true)

	s.Delete(translate.EndpointSlice, "next-0")
	wantRouted(t, s, map[string]string{"http://shop.test/a": "main"})
	s.Echo("next", 1)
	s.Delete(translate.EndpointSlice, "main-0")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/a")
}

func TestCanaryAffinity(t *testing.T) {
	s := echoSite(t, []string{"main", "next"})
	s.Ingress("main", Values{"affinity": "cookie"}, "shop.test Prefix / main")
	s.Ingress("canary", Values{"canary": "true", "canary-by-header": "X-Try"}, "shop.test Prefix / next")
	_, onCanary := stickyCookie(t, s, "http://shop.test/", "X-Try: always")
	_, onMain := stickyCookie(t, s, "http://shop.test/")
	want(t, "a canary's client", s.Through("http://shop.test/", onCanary, "X-Try: never").Service, "next")
	want(t, "a main client", s.Through("http://shop.test/", onMain, "X-Try: always").Service, "main")

	s.Ingress("canary", Values{"canary": "true", "canary-by-header": "X-Try", "affinity-canary-behavior": "legacy"}, "shop.test Prefix / next")
	want(t, "a legacy canary's cookie", s.Get("http://shop.test/", "X-Try: always").Header.Get("Set-Cookie"), "")
	want(t, "its former client", s.Through("http://shop.test/", onCanary).Service, "main")
}
