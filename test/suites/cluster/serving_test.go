//go:build linux && suite

package cluster_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
)

func TestServing(t *testing.T) {
	const url = "https://web.test/"
	s := newSite(t)
	web := ingress{name: "web", secret: "tls"}
	r := s.serve(t, "--publish-status-address=192.0.2.1,edge.test", "--configmap=lintel-system/settings", "--profiling")

	t.Run("an applied Ingress serves and gets its address", func(t *testing.T) {
		s.Apply(t, service("shop", s.backend(t, "first"))+s.authority.Issue(t, "web.test").Secret("shop", "tls")+web.String())
		s.awaitAddress(t, "web", "192.0.2.1,edge.test")
		// An address means that it is served, so there is no waiting.
		if err := errors.Join(r.Expect(t.Context(), url, 200), r.Expect(t.Context(), "http://web.test/", 308)); err != nil {
			t.Fatal(err)
		}

		socket := r.OpenSocket(t, "wss://web.test/")
		r.UnderLoad(t, []string{url}, func() { editEverything(t, s, r, web) })
		socket.Check(t)
	})

	t.Run("a deleted Ingress stops serving", func(t *testing.T) {
		s.Apply(t, service("shop", s.backend(t, "third"))+ingress{name: "brief"}.String())
		r.awaitStatus(t, "http://brief.test/", 200)
		s.MustKubectl(t, "delete", "--namespace=shop", "ingress/brief")
		r.awaitStatus(t, "http://brief.test/", 404)
	})

	t.Run("Secrets that nothing names are not held", func(t *testing.T) {
		const count, size = 40, 1000 << 10
		before := heapBytes(t, r)
		for i := range count {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("unrelated-", i)}, Data: map[string][]byte{"blob": make([]byte, size)}}
			if _, err := s.Client.CoreV1().Secrets("shop").Create(t.Context(), secret, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
		}
		// The watch is in order, so it has seen them all once this renewal is served.
		renew(t, s, r)
		grown := heapBytes(t, r) - before
		t.Logf("%d bytes of Secrets grew the heap by %d", count*size, grown)
		if grown > count*size/4 {
			t.Error("The Secrets seem to be in memory")
		}
	})

	t.Run("the API server goes and comes back", func(t *testing.T) {
		s.Apply(t, service("shop", s.backend(t, "fourth")))
		r.awaitBackend(t, url, "fourth")
		r.UnderLoad(t, []string{url}, func() {
			s.StopAPIServer(t)
			late := s.start(t, "--update-status=false")
			await.Until(t, "a new replica to say what it waits for", func() error {
				body, _ := late.get(healthPort, "/readyz")
				return contains(body, "waiting for the API server", true)
			})
			if _, err := r.get(healthPort, "/readyz"); err != nil {
				t.Errorf("The replica that serves is not ready: %v", err)
			}

			s.StartAPIServer(t)
			late.awaitBackend(t, url, "fourth")
			late.stop(t)
			renew(t, s, r)
			s.Apply(t, ingress{name: "after"}.String())
			s.awaitAddress(t, "after", "192.0.2.1,edge.test")
		})
	})
}

func editEverything(t *testing.T, s *site, r *replica, web ingress) {
	t.Helper()
	awaitSeen := func(what string, check func(http.Header, string) bool) {
		await.Until(t, what, func() error {
			answer, err := r.Get(t.Context(), "https://web.test/", nil)
			if err == nil && !check(answer.Header, answer.Seen.Host) {
				err = fmt.Errorf("got %+v", answer)
			}
			return err
		})
	}
	web.annotations = "nginx.ingress.kubernetes.io/upstream-vhost: inside.test"
	s.Apply(t, web.String())
	awaitSeen("the edit of the Ingress", func(_ http.Header, host string) bool { return host == "inside.test" })

	s.Apply(t, configMap("settings", `hsts-max-age: "60"`))
	awaitSeen("the new ConfigMap", func(header http.Header, _ string) bool {
		return header.Get("Strict-Transport-Security") == "max-age=60; includeSubDomains"
	})

	renew(t, s, r)

	s.Apply(t, endpointSlice("shop", "web", s.backend(t, "second"), ""))
	r.awaitBackend(t, "https://web.test/", "second")
}

// renew replaces the certificate of web.test, and waits until it is shown.
func renew(t *testing.T, s *site, r *replica) {
	t.Helper()
	renewed := s.authority.Issue(t, "web.test")
	s.Apply(t, renewed.Secret("shop", "tls"))
	await.Until(t, "the renewed certificate", func() error {
		answer, err := r.Get(t.Context(), "https://web.test/", nil)
		if err == nil && !answer.Certificate.Equal(renewed.Certificate) {
			err = errors.New("the old one is shown")
		}
		return err
	})
}

func heapBytes(t *testing.T, r *replica) int {
	t.Helper()
	profile, err := r.get(profilerPort, "/debug/pprof/heap?gc=1&debug=1")
	match := regexp.MustCompile(`# HeapAlloc = (\d+)`).FindStringSubmatch(profile)
	if match == nil {
		t.Fatalf("No heap profile: %v", err)
	}
	bytes, err := strconv.Atoi(match[1])
	if err != nil {
		t.Fatal(err)
	}
	return bytes
}

func TestTenantsReachLoopbackOnlyIfAllowed(t *testing.T) {
	var asked atomic.Int64
	auth := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer auth.Close()
	s := newSite(t)
	s.Apply(t, service("shop", s.backend(t, "web"))+ingress{name: "web", annotations: `nginx.ingress.kubernetes.io/auth-url: "` + auth.URL + `/"`}.String())

	answer, err := s.serve(t).Get(t.Context(), "http://web.test/", nil)
	if err != nil || answer.Status < 500 || asked.Load() > 0 {
		t.Errorf("By default: status %d, %v, after %d requests to loopback; want a closed route", answer.Status, err, asked.Load())
	}
	if err := s.serve(t, "--allow-local-targets").Expect(t.Context(), "http://web.test/", 200); err != nil || asked.Load() != 1 {
		t.Errorf("With the flag: %v, after %d requests to loopback", err, asked.Load())
	}
}
