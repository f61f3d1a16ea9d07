package snippet_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/test/await"
)

const cached = "http://shop.test/"

func cachingSite(t *testing.T, directives string, backend http.HandlerFunc) *ingresstest.Site {
	s := newSite(t, values{"http-snippet": "proxy_cache_path /unused keys_zone=pages:1m max_size=256k;"})
	s.Service("web", backend)
	s.Ingress("shop", values{
		"proxy-buffering":       "on",
		"configuration-snippet": "proxy_cache pages; add_header X-Cache $upstream_cache_status always;" + directives,
	}, "shop.test Prefix / web")
	return s
}

// awaitOutcome asks until the cache has that outcome, and returns the body.
func awaitOutcome(t *testing.T, s *ingresstest.Site, outcome string, header ...string) (body string) {
	t.Helper()
	await.Until(t, "the outcome "+outcome, func() error {
		reply := s.Get(cached, header...)
		if body = reply.Body; reply.Header.Get("X-Cache") != outcome {
			return fmt.Errorf("it is %s, with status %d", reply.Header.Get("X-Cache"), reply.Status)
		}
		return nil
	})
	return body
}

func TestAnExpiredEntryIsRevalidated(t *testing.T) {
	s := cachingSite(t, "proxy_cache_valid 1ms; proxy_cache_revalidate on;", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == `"v1"` {
			ingresstest.Answer(http.StatusNotModified, "", "Cache-Control: max-age=3600")(w, r)
		} else {
			ingresstest.Answer(http.StatusOK, "kept", `ETag: "v1"`)(w, r)
		}
	})
	if body := awaitOutcome(t, s, "REVALIDATED"); body != "kept" {
		t.Errorf("the body is %q", body)
	}
	ingresstest.WantReply(t, s.Get(cached), http.StatusOK, "X-Cache: HIT")
}

func TestAnExpiredEntryStandsInForListedFailures(t *testing.T) {
	s := cachingSite(t, "proxy_cache_valid 1ms; proxy_cache_use_stale error http_503;", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Hang-Up") != "" {
			panic(http.ErrAbortHandler)
		}
		obeying("web", "Reply-")(w, r)
	})
	s.Get(cached, "Reply-Body: old")
	for _, failure := range []string{"Reply-Status: 503", "Hang-Up: 1"} {
		if body := awaitOutcome(t, s, "STALE", failure); body != "old" {
			t.Errorf("%s: the body is %q", failure, body)
		}
	}
	ingresstest.WantReply(t, s.Get(cached, "Reply-Status: 500"), http.StatusInternalServerError, "X-Cache: EXPIRED")
}

func TestNoClientWaitsForARenewalInTheBackground(t *testing.T) {
	var calls atomic.Int32
	released := make(chan struct{})
	s := cachingSite(t, "proxy_cache_valid 1ms; proxy_cache_use_stale updating; proxy_cache_background_update on;", func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			_, _ = io.WriteString(w, "old")
			return
		}
		<-released
		ingresstest.Answer(http.StatusOK, "new", "Cache-Control: max-age=3600")(w, r)
	})
	if stale, updating := awaitOutcome(t, s, "STALE"), awaitOutcome(t, s, "UPDATING"); stale != "old" || updating != "old" {
		t.Errorf("the bodies are %q and %q", stale, updating)
	}
	close(released)
	if body := awaitOutcome(t, s, "HIT"); body != "new" || calls.Load() != 2 {
		t.Errorf("the body is %q after %d calls", body, calls.Load())
	}
}

func TestTheLockLetsOneRequestFetch(t *testing.T) {
	released := make(chan struct{})
	backend, calls := ingresstest.Record(func(w http.ResponseWriter, _ *http.Request) {
		<-released
		_, _ = io.WriteString(w, "once")
	})
	s := cachingSite(t, "proxy_cache_valid 1h; proxy_cache_lock on; proxy_cache_lock_timeout 1m;", backend)
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			if body := s.Get(cached).Body; body != "once" {
				t.Errorf("the body is %q", body)
			}
		})
	}
	calls.Next(t)
	close(released)
	if clients.Wait(); len(calls) > 0 {
		t.Errorf("the backend got %d more requests", len(calls))
	}
}

func TestTheCacheStaysWithinItsSize(t *testing.T) {
	s := cachingSite(t, "proxy_cache_valid 1h;", func(w http.ResponseWriter, r *http.Request) {
		size := 100 << 10
		if r.URL.Path == "/large" {
			size = 200 << 10
		}
		_, _ = io.WriteString(w, strings.Repeat("a", size)) // This is sent in chunks.
		if r.URL.Path == "/cut" {
			panic(http.ErrAbortHandler)
		}
	})
	for _, step := range []string{"a MISS", "b MISS", "a HIT", "c MISS", "a HIT", "b MISS", "large MISS", "large MISS", "a HIT"} {
		path, outcome, _ := strings.Cut(step, " ")
		reply := s.Get(cached + path)
		if got := reply.Header.Get("X-Cache"); got != outcome || len(reply.Body) < 100<<10 {
			t.Fatalf("%s: it is %s, with %d bytes", step, got, len(reply.Body))
		}
	}
	for range 2 {
		ingresstest.WantReply(t, s.Do(http.MethodHead, cached+"cut", nil), http.StatusBadGateway, "X-Cache: MISS")
	}
}
