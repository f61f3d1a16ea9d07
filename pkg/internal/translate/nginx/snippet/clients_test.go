package snippet_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/test/await"
)

func TestHeaderLimitsOfAHost(t *testing.T) {
	s := newSite(t, nil)
	s.Service("web", ingresstest.Answer(http.StatusOK, ""))
	s.Ingress("large", values{"server-snippet": "large_client_header_buffers 4 32k;"}, "large.test Prefix / web")
	s.Ingress("first", values{"server-snippet": "client_header_buffer_size 24k; large_client_header_buffers 4 1k; client_header_timeout 1m;"}, "first.test Prefix / web")
	s.Ingress("plain", nil, "plain.test Prefix / web")

	cookie := func(size int) string { return "Cookie: " + strings.Repeat("a", size) }
	s.WantStatus(http.StatusOK, "http://large.test/", cookie(20<<10))
	s.WantStatus(http.StatusOK, "http://first.test/", cookie(20<<10))
	s.WantStatus(http.StatusBadRequest, "http://first.test/", cookie(30<<10))
	s.WantStatus(http.StatusBadRequest, "http://plain.test/", cookie(20<<10))
}

func TestPortInRedirect(t *testing.T) {
	s := newSite(t, nil)
	s.Ingress("shop", values{"server-snippet": "port_in_redirect on; location /a { return 302 /b; }"}, "shop.test Prefix / web")
	_, port, _ := net.SplitHostPort(s.Addr("http").String())
	ingresstest.WantReply(t, s.Get("http://shop.test/a"), http.StatusFound, "Location: http://shop.test:"+port+"/b")
}

func TestConnectionsOfAHost(t *testing.T) {
	s := newSite(t, nil)
	s.Service("web", ingresstest.Answer(http.StatusOK, ""))
	const request = "GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n"
	for _, test := range []struct {
		snippet, send, want string
		answers             int
	}{
		{"keepalive_requests 2;", request + request + request, "200 OK", 2},
		{"keepalive_timeout 0;", request + request, "200 OK", 1},
		{"keepalive_timeout 20ms; send_timeout 1m;", request, "200 OK", 1},
		{"client_body_timeout 20ms;", "POST / HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 9\r\n\r\na", "", 0}, // As in nginx, 408 is only logged.
	} {
		s.Ingress("shop", values{"server-snippet": test.snippet}, "shop.test Prefix / web")
		conn := s.Dial("http")
		_, _ = io.WriteString(conn, test.send)
		got, err := io.ReadAll(bufio.NewReader(conn))
		if errors.Is(err, os.ErrDeadlineExceeded) || strings.Count(string(got), "HTTP/1.1 "+test.want) != test.answers {
			t.Errorf("%s: the connection ended with %v after %q", test.snippet, err, got)
		}
	}
}

func TestOpenRequestsAreLimitedByZone(t *testing.T) {
	s := newSite(t, values{"http-snippet": "limit_conn_zone $binary_remote_addr zone=each:1m; limit_conn_status 429;"})
	released := make(chan struct{})
	handler, calls := ingresstest.Record(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			<-released
		}
	})
	s.Service("web", handler)
	s.Ingress("shop", values{"server-snippet": "limit_conn each 1;"}, "shop.test Prefix / web")
	s.Ingress("dry", values{"configuration-snippet": "limit_conn_dry_run on;"}, "shop.test Prefix /dry web")

	done := make(chan int)
	go func() { done <- s.Get("http://shop.test/slow").Status }()
	calls.Next(t)
	s.WantStatus(http.StatusTooManyRequests, "http://shop.test/")
	s.WantStatus(http.StatusOK, "http://shop.test/dry")
	s.WantStatus(http.StatusOK, "http://shop.test/", "X-Forwarded-For: 192.0.2.1")
	close(released)
	<-done
}

func TestLimitRateHoldsAResponseBack(t *testing.T) {
	s := newSite(t, values{"proxy-buffering": "on"})
	s.Service("web", ingresstest.Answer(http.StatusOK, strings.Repeat("a", 64<<10)))
	s.Ingress("slow", values{"configuration-snippet": "limit_rate 1; limit_rate_after 1k; if ($arg_free) { limit_rate 0; }"}, "slow.test Prefix / web")
	s.Ingress("chosen", values{"configuration-snippet": "if ($arg_slow) { set $limit_rate 1; }"}, "chosen.test Prefix / web")

	s.WantStatus(http.StatusOK, "http://slow.test/?free=1")
	s.WantStatus(http.StatusOK, "http://chosen.test/")
	for _, host := range []string{"slow.test", "chosen.test"} {
		conn := s.Dial("http")
		_, _ = fmt.Fprintf(conn, "GET /?slow=1 HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", host)
		_ = conn.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
		if got, _ := io.ReadAll(conn); len(got) > 8<<10 {
			t.Errorf("%s sent %d bytes at a byte a second", host, len(got))
		}
		_ = conn.Close()
	}
}

func TestAccessLogs(t *testing.T) {
	operators, tenants := filepath.Join(t.TempDir(), "operator.log"), filepath.Join(t.TempDir(), "tenant.log")
	s := newSite(t, values{
		"log-format-upstream": "usual $host$uri", "skip-access-log-urls": "/skipped",
		"http-snippet": `log_format short escape=json 'short $host$uri ' "$http_x_note"; access_log ` + operators + ` short flush=1ms;`,
	})
	s.Service("web", ingresstest.Answer(http.StatusOK, ""))
	s.Ingress("plain", values{"configuration-snippet": "if ($uri = /quiet) { access_log off; }"}, "plain.test Prefix / web")
	s.Ingress("own", values{"server-snippet": "access_log " + tenants + " short if=$arg_log; location /off { access_log off; }"}, "own.test Prefix / web")
	s.Ingress("copy", values{"configuration-snippet": "access_log /dev/stdout upstreaminfo if=$loggable;"}, "copy.test Prefix / web")

	for _, url := range []string{"plain.test/quiet", "own.test/unasked", "own.test/off?log=1", "copy.test/skipped", "own.test/a?log=1", "copy.test/b", "plain.test/c"} {
		s.Get("http://"+url, `X-Note: "1"`)
	}
	wantLines := func(name string, read func() string, want ...string) {
		await.Until(t, name, func() error {
			got := read()
			for _, line := range want {
				if !strings.Contains(got, line+"\n") || strings.Count(got, "\n") != len(want) {
					return fmt.Errorf("it holds %q, want %q", got, want)
				}
			}
			return nil
		})
	}
	wantLines("standard output", s.Stdout, `short own.test/a \"1\"`, "usual copy.test/b", "usual plain.test/c")
	wantLines("the operator's file", func() string { text, _ := os.ReadFile(operators); return string(text) }, `short plain.test/c \"1\"`)
	if _, err := os.Stat(tenants); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an Ingress reached a file: %v", err)
	}
	s.WantFinding(finding.Warning, "default/own", "reaches no file")
}
