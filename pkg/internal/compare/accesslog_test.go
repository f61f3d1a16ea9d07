package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
)

func textEntry(request, upstream string) string {
	return fmt.Sprintf(`192.0.2.7 - - [01/Jan/2026:10:00:00 +0000] "%s HTTP/2.0" 200 5 "-" "agent [x] {y} \x22GET /z HTTP/1.1\x22" 80 0.003 [%s] [] 192.0.2.9:80 5 0.003 200 abc`, request, upstream)
}

var sampleLog = strings.Join([]string{
	"\ufeff" + textEntry("GET /cart?id=1", "shop-web-80"),
	textEntry("GET /cart?id=1", "shop-web-80"),
	"[pod/edge/controller] " + textEntry(`HEAD /blog/caf\xC3\xA9`, "shop-web-80"),
	textEntry("POST /cart", "shop-web-80"),
	textEntry("GET /", "upstream-default-backend"),
	textEntry("GET http://elsewhere.test/", "shop-web-80"),
	`I0101 10:00:00.000000 7 controller.go:1] "Backend successfully reloaded"`,
	`{"method": "GET", "vhost": "a.test", "path": "/p", "request_query": "q=1", "status": 200}`,
	`2026-01-01T10:00:00Z {"request": "OPTIONS /r?s HTTP/1.1", "host": "b.test", "scheme": "https"}`,
	`{"request_method": "DELETE", "host": "a.test", "request_uri": "/p"}`,
}, "\r\n")

func TestReadLog(t *testing.T) {
	rule := func(host, path string) routes.Rule {
		return routes.Rule{Host: host, Route: model.Route{
			Match: model.Match{Path: model.PathMatch{Value: path}}, Origin: model.Origin{Namespace: "shop", Service: "web", ServicePort: "80"},
		}}
	}
	hosts := HostsOf([]routes.Rule{rule("shop.test", "/"), rule("blog.test", "/blog")})
	log, err := ReadLog(strings.NewReader(sampleLog), 100, func(upstream, target string) (string, error) { return hosts.Find(upstream, target), nil })
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(log.Requests, " ", log)
	want := "[GET //shop.test/cart?id=1 HEAD //blog.test/blog/caf%C3%A9 GET //a.test/p?q=1 OPTIONS https://b.test/r?s] " +
		"Distinct requests in the log: 4. Left out: 2 writes, 1 with no known host, 2 other lines."
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzReadLog(f *testing.F) {
	for line := range strings.Lines(sampleLog) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := ReadLog(strings.NewReader(text), 10, func(string, string) (string, error) { return "shop.test", nil })
		if err != nil {
			t.Skip(err)
		}
		for _, request := range log.Requests {
			if !safe(request.Method) || strings.ContainsAny(request.String(), "\r\n") {
				t.Errorf("%q would be sent", request)
			}
		}
	})
}
