package e2e_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/traffic"
)

func TestTheExampleIsServedFromAnyFolder(t *testing.T) {
	t.Parallel()
	s := serve(t, "", "-f", example(t), "--echo-backends", "--enable-metrics")
	s.awaitOutput(t, "curl ")
	curl := regexp.MustCompile(`curl -H 'Host: (\S+)' http://` + s.HTTP + `(\S+)`).FindStringSubmatch(s.Log.String())
	if curl == nil || strings.Contains(s.Log.String(), "Findings") {
		t.Fatal("The example must start with a curl line and no findings")
	}
	mustContain(t, s.Log.String(), "serves 4 Ingresses from 3 files", "/cart", "→ cart:http")

	for _, tc := range []struct{ url, canary, want string }{
		{"http://" + curl[1] + curl[2], "", "shop/web /"},
		{"http://shop.example/cart/items?id=1", "", "shop/cart /cart/items?id=1"},
		{"http://shop.example/cartoons", "", "shop/web /cartoons"},
		{"http://shop.example/", "always", "shop/web-next /"},
		{"http://shop.example/admin", "", "shop/admin /admin"},
		{"http://api.shop.example/v1/orders", "", "shop/api /orders"},
	} {
		var echoed struct{ Service, Target string }
		must(t, json.Unmarshal([]byte(s.get(t, tc.url, http.Header{"X-Canary": {tc.canary}}).Body), &echoed))
		if got := echoed.Service + " " + echoed.Target; got != tc.want {
			t.Errorf("%s reached %q, want %q", tc.url, got, tc.want)
		}
	}
	s.awaitStatus(t, "http://other.example/", http.StatusNotFound)

	metrics, err := s.probes.Get(t.Context(), "http://probes/metrics", nil)
	must(t, err)
	mustContain(t, metrics.Body, "nginx_ingress_controller_requests{", `ingress="storefront"`, "go_goroutines")
	await.Until(t, "the profiler", func() error { return s.profiler.Expect(t.Context(), "http://profiler/debug/pprof/", http.StatusOK) })
	must(t, s.Stop())
}

func TestEditsApplyWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	steady, edited := filepath.Join(dir, "steady.yaml"), filepath.Join(dir, "edited.yaml")
	write(t, steady, ingress("steady"))
	s := serve(t, "", "-f", dir, backend(t, "default/web", nil))
	socket := s.OpenSocket(t, "ws://steady.test/")

	s.UnderLoad(t, []string{"http://steady.test/"}, func() {
		write(t, edited, ingress("edited"))
		s.awaitStatus(t, "http://edited.test/", http.StatusOK)
		write(t, edited, ingress("edited", "permanent-redirect: https://elsewhere.test"))
		s.awaitStatus(t, "http://edited.test/", http.StatusMovedPermanently)

		write(t, steady, strings.Replace(ingress("steady"), "    http:", "   http:", 1))
		s.awaitOutput(t, "the last good content of "+steady+" keeps serving")
		s.awaitOutput(t, steady+":11")

		must(t, os.Remove(edited))
		s.awaitStatus(t, "http://edited.test/", http.StatusNotFound)
		s.awaitOutput(t, "-  edited.test")
	})
	socket.Check(t)
}

func TestAGuardThatCannotBeReadStopsTheStart(t *testing.T) {
	t.Parallel()
	manifests := ingress("shop") + ingress("admin", "auth-type: basic", "auth-secret: users", "ssl-redirect: false")
	_, stderr := run(t, 2, manifests, "serve", "-f", "-", "--healthz-port="+freePort(t))
	mustContain(t, stderr, "not serving", "<stdin>:", "Ingress default/admin", "put it in quotes")
}

func TestTLSFromStandardInput(t *testing.T) {
	t.Parallel()
	authority := traffic.NewAuthority(t)
	manifests := "# Source: chart/templates/ingress.yaml\n" + ingress("shop", "backend-protocol: HTTPS") + "  tls: [{hosts: [shop.test], secretName: shop}]\n" +
		authority.Issue(t, "shop.test").Secret("default", "shop") + ingress("grpc", "backend-protocol: GRPC") + "---\n{apiVersion: batch/v1, kind: Job}\n"
	s := serve(t, manifests, "-f", "-", "--echo-backends")
	s.Roots = authority.Roots()
	mustContain(t, s.get(t, "https://shop.test/", nil).Body, `"service": "default/web"`, `"X-Forwarded-Proto": "https"`)
	mustContain(t, s.get(t, "http://grpc.test/", nil).Body, `"service": "default/web"`)
	s.awaitStatus(t, "http://shop.test/", http.StatusPermanentRedirect)
}

func TestAFirstRunIsToldWhatItLacks(t *testing.T) {
	t.Parallel()
	manifests := ingress("shop") + strings.Replace(ingress("other"), "nginx", "public", 1) +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: ingress-nginx-controller}}\n"
	s := serve(t, manifests, "-f", "-", "--backend=wbe=:3000", "--publish-service=a/b", "--sync-rate-limit=1")
	s.awaitOutput(t, "curl ")
	mustContain(t, s.Log.String(), "--backend default/web=127.0.0.1:3000", "no such Service or port as default/wbe", "Ingress default/other",
		"--configmap=default/ingress-nginx-controller", "has no effect without a cluster", "not needed: Lintel applies each change at once")
	s.awaitStatus(t, "http://shop.test/", http.StatusServiceUnavailable)
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	arrived, release := make(chan struct{}), make(chan struct{})
	s := serve(t, ingress("shop"), "-f", "-", backend(t, "web", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		select {
		case <-release:
		case <-t.Context().Done():
		}
		fmt.Fprint(w, "finished")
	})))
	answered, stopped := make(chan string, 1), make(chan error, 1)
	go func() {
		answer, err := s.Get(t.Context(), "http://shop.test/", nil)
		answered <- fmt.Sprint(answer.Body, " ", err)
	}()
	<-arrived
	go func() { stopped <- s.Stop() }()

	await.Until(t, "the port to close", func() error {
		conn, err := net.Dial("tcp", s.HTTP)
		if err == nil {
			conn.Close()
			return fmt.Errorf("%s still accepts", s.HTTP)
		}
		return nil
	})
	must(t, s.probes.Expect(t.Context(), "http://probes/healthz", http.StatusServiceUnavailable))
	close(release)
	if got := <-answered; got != "finished <nil>" {
		t.Errorf("The open request got %q", got)
	}
	must(t, <-stopped)
}

func TestTheGracePeriodServesOnUntilASecondSignal(t *testing.T) {
	t.Parallel()
	s := serve(t, ingress("shop"), "-f", "-", "--echo-backends", "--shutdown-grace-period=3600")
	go s.Stop() //nolint:errcheck // The second Stop tells how it ended.
	await.Until(t, "/readyz to fail", func() error {
		return s.probes.Expect(t.Context(), "http://probes/readyz", http.StatusServiceUnavailable)
	})
	must(t, s.Expect(t.Context(), "http://shop.test/", http.StatusOK))
	if err := s.Stop(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("The second signal gave %v", err)
	}
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()
	_, taken, _ := net.SplitHostPort(busy.Addr().String())
	ports := " --https-port=" + freePort(t) + " --healthz-port=" + freePort(t)
	for args, want := range map[string]string{
		"serve":                                   "give manifests with -f",
		"serve -f a.yaml b.yaml":                  "give each file or folder its own -f",
		"serve -f missing.yaml" + ports:           "missing.yaml: no such file",
		"serve -f - --kubeconfig k":               "not both",
		"serve -f - --echo-backend":               "did you mean --echo-backends?",
		"serve -f - --backend web":                "write it like shop/web=127.0.0.1:3000",
		"serve --kubeconfig k --echo-backends":    "work only with -f",
		"serve -f - --healthz-port=" + taken:      "choose another port with --healthz-port",
		"serve -f - --http-port=" + taken + ports: "address already in use; choose another",
		"check":                        "no cluster is configured",
		"check -f .":                   "there is no .yaml",
		"check -f - -o yaml":           "choose one of text, json, html",
		"explain -f - ftp://shop.test": "is not a URL like",
		"explain -f - -H broken http://shop.test": "write it like 'X-Canary: always'",
		"compare --old 127.0.0.1:1":               "give both --old and --new",
		"chek":                                    "check",
	} {
		_, stderr := run(t, 2, ingress("shop"), strings.Fields(args)...)
		mustContain(t, stderr, want)
	}
}
