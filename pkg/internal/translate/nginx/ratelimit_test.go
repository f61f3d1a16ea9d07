package nginx_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/await"
)

func untilTrue(t *testing.T, what string, holds func() bool) {
	t.Helper()
	await.Until(t, what, func() error {
		if !holds() {
			return errors.New("not yet")
		}
		return nil
	})
}

// wantAllowance checks how many of some requests in a row are served.
func wantAllowance(t *testing.T, s *ingresstest.Site, want, of int, url string, header ...string) {
	t.Helper()
	served := 0
	for range of {
		if s.Get(url, header...).Status == http.StatusOK {
			served++
		}
	}
	if served != want {
		t.Errorf("%s %q: %d of %d were served, want %d", url, header, served, of, want)
	}
}

func TestRateLimitBelongsToTheIngressAndOutlivesChanges(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	s.Configure(Values{"use-forwarded-headers": "true"})
	s.Ingress("api", Values{"limit-rpm": "1"}, "api.test Prefix / web", "mobile.test Prefix / web")
	s.Ingress("search", Values{"limit-rpm": "1", "limit-burst-multiplier": "2", "limit-whitelist": "192.0.2.0/24"}, "api.test Prefix /search web")
	wantAllowance(t, s, 6, 8, "http://api.test/")
	s.WantStatus(503, "http://mobile.test/")
	s.WantStatus(200, "http://api.test/", "X-Forwarded-For: 198.51.100.1")
	wantAllowance(t, s, 3, 8, "http://api.test/search")
	wantAllowance(t, s, 8, 8, "http://api.test/search", "X-Forwarded-For: 192.0.2.1")

	s.Configure(Values{"limit-req-status-code": "429"})
	s.Ingress("api", Values{"limit-rpm": "1", "limit-allowlist": "192.0.2.1"}, "api.test Prefix / web")
	s.WantStatus(429, "http://api.test/")
	s.Ingress("api", Values{"limit-rpm": "1", "limit-allowlist": "127.0.0.1"}, "api.test Prefix / web")
	s.WantStatus(200, "http://api.test/")
}

func TestRateLimitDrains(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	s.Ingress("api", Values{"limit-rps": "2", "limit-burst-multiplier": "1"}, "api.test Prefix / web")
	for sent := 0; s.Get("http://api.test/").Status != 503; sent++ {
		if sent == 1000 {
			t.Fatal("no request was refused")
		}
	}
	untilTrue(t, "the bucket to drain", func() bool { return s.Get("http://api.test/").Status == 200 })
}

func TestLimitKey(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	s.Configure(Values{"limit-conn-zone-variable": "$http_x_key"})
	s.Ingress("api", Values{"limit-rpm": "1", "limit-burst-multiplier": "1"}, "api.test Prefix / web")
	wantAllowance(t, s, 2, 4, "http://api.test/", "X-Key: a")
	wantAllowance(t, s, 2, 4, "http://api.test/", "X-Key: b")
	wantAllowance(t, s, 4, 4, "http://api.test/")
}

func TestConnectionLimitLastsUntilTheResponseEnds(t *testing.T) {
	s := ingresstest.New(t)
	release := make(chan struct{})
	s.Service("web", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stream" {
			_ = http.NewResponseController(w).Flush()
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
	})
	s.Ingress("api", Values{"limit-connections": "2"}, "api.test Prefix / web")
	for range 2 {
		conn := s.Dial(proxytest.HTTP)
		_, _ = fmt.Fprint(conn, "GET /stream HTTP/1.1\r\nHost: api.test\r\n\r\n")
		if _, err := conn.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
	}
	s.WantStatus(503, "http://api.test/")
	s.Configure(Values{"limit-conn-status-code": "429"})
	s.WantStatus(429, "http://api.test/")
	close(release)
	untilTrue(t, "a free place", func() bool { return s.Get("http://api.test/").Status == 200 })
}

func TestLimitMistakes(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	for name, text := range (Values{"limit-rps": "ten", "limit-rpm": "1.5", "limit-connections": "many", "limit-allowlist": "office"}) {
		s.Ingress("api", Values{name: text}, "api.test Prefix / web")
		s.WantStatus(503, "http://api.test/")
		s.WantFinding(finding.Invalid, name)
	}
	s.Ingress("api", Values{"limit-rpm": "-1", "limit-burst-multiplier": "2"}, "api.test Prefix / web")
	wantAllowance(t, s, 8, 8, "http://api.test/")
	s.WantFinding(finding.Warning, "limit-rpm", "sets no limit")
	s.WantFinding(finding.Warning, "limit-burst-multiplier", "no effect")
}
