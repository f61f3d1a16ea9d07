package e2e_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestCheckExitsByItsVerdicts(t *testing.T) {
	t.Parallel()
	stdout, _ := run(t, 0, "", "check", "-f", example(t))
	mustContain(t, stdout, "4 Ingresses: 4 same, 0 differing, 0 refused")

	_, stderr := run(t, 2, "", "check", "-f", "-")
	mustContain(t, stderr, "there is no Kubernetes object in <stdin>")

	refused := ingress("shop", "whitelist-source-range: office")
	stdout, _ = run(t, 1, refused, "check", "-f", "-")
	mustContain(t, stdout, "refused Ingress default/shop", "<stdin>:7", "fix:")
	stdout, _ = run(t, 1, refused, "check", "-f", "-", "-o", "json")
	mustContain(t, stdout, `"verdict": "refused"`, `"line": 7`)
	stdout, _ = run(t, 1, refused, "check", "-f", "-", "-o", "html")
	mustContain(t, stdout, "<!doctype html>", "&lt;stdin&gt;:7")
}

func TestExplainTellsWhatServeDoes(t *testing.T) {
	t.Parallel()
	manifests := ingress("shop", "rewrite-target: /app", "upstream-vhost: inner.test", "x-forwarded-prefix: /outer")
	const url = "http://shop.test/a?b=c"
	header := http.Header{"User-Agent": {"tester"}, "X-Request-Id": {"abc"}, "Proxy": {"removed"}}
	seen := serve(t, manifests, "-f", "-", backend(t, "web", nil)).get(t, url, header).Seen
	want := []string{"host: " + seen.Host}
	for name, values := range seen.Header {
		// The port is that of the test's own listener.
		if name != "X-Forwarded-Port" {
			want = append(want, strings.ToLower(name+": "+values[0]))
		}
	}

	stdout, _ := run(t, 0, manifests, "explain", "-f", "-", "-o", "json", "--client=127.0.0.1",
		"-H", "User-Agent: tester", "-H", "X-Request-Id: abc", "-H", "Proxy: removed", url)
	var explained struct {
		Backend struct {
			Target string
			Header []string
		}
	}
	must(t, json.Unmarshal([]byte(stdout), &explained))
	got := strings.Split(strings.ToLower(strings.Join(explained.Backend.Header, "\n")), "\n")
	got = slices.DeleteFunc(got, func(line string) bool { return line == "x-forwarded-port: 80" })
	slices.Sort(got)
	slices.Sort(want)
	if explained.Backend.Target != seen.URI || seen.URI != "/app?b=c" || !slices.Equal(got, want) {
		t.Errorf("Explained %s %q,\nbut the backend got %s %q", explained.Backend.Target, got, seen.URI, want)
	}
}

func TestCompareFindsAChangeAndNeverWrites(t *testing.T) {
	t.Parallel()
	var methods sync.Map
	web := backend(t, "web", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { methods.Store(r.Method, true) }))
	manifests := ingress("shop") + ingress("blog")
	before := serve(t, manifests, "-f", "-", web)
	same := serve(t, manifests, "-f", "-", web)
	changed := serve(t, ingress("shop")+ingress("blog", "temporal-redirect: https://elsewhere.test"), "-f", "-", web)
	sides := func(after *server, more ...string) []string {
		return append([]string{"compare", "--rate=500", "--old=" + before.HTTP + ",https://" + before.HTTPS, "--new=" + after.HTTP + ",https://" + after.HTTPS}, more...)
	}

	stdout, progress := run(t, 0, manifests, sides(same, "-f", "-")...)
	mustContain(t, stdout+progress, "8 requests: 8 same, 0 differing", "] 8/8")

	stdout, _ = run(t, 1, manifests, sides(changed, "-f", "-")...)
	mustContain(t, stdout, "status differs on 4 requests", "new 302", "new https://elsewhere.test", "GET https://blog.test/")

	const log = `192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] "HEAD /a HTTP/1.1" 200 0 "-" "-" 1 0.001 [default-web-80] []
192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] "DELETE /a HTTP/1.1" 200 0 "-" "-" 1 0.001 [default-web-80] []`
	stdout, progress = run(t, 0, log, sides(changed, "--log=-", "--host=shop.test")...)
	mustContain(t, stdout+progress, "2 requests: 2 same", "Left out: 1 writes")
	for method := range methods.Range {
		if method != http.MethodGet && method != http.MethodHead {
			t.Errorf("The backend got %s", method)
		}
	}
}
