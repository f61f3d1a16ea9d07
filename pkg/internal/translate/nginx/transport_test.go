package nginx_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/fcgi"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestBackendRequestLine(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", Values{"upstream-vhost": "$service_name.$namespace.svc", "proxy-http-version": "1.0"}, "shop.test Prefix / web")
	got := s.Through("http://shop.test/")
	want(t, "the request", []string{got.Host, got.Header.Get("X-Forwarded-Host"), got.Proto}, []string{"web.default.svc", "shop.test", "HTTP/1.0"})

	s.Ingress("shop", Values{"connection-proxy-header": "keep-alive"}, "shop.test Prefix / web")
	want(t, "Connection", s.Through("http://shop.test/", "Connection: upgrade", "Upgrade: websocket").Header["Connection"], []string{"keep-alive"})
}

func TestGRPCBackendsSpeakHTTP2(t *testing.T) {
	s := ingresstest.New(t)
	plain, secure := httptest.NewUnstartedServer(ingresstest.EchoHandler("plain", 0)), httptest.NewUnstartedServer(ingresstest.EchoHandler("secure", 0))
	plain.Config.Protocols = new(http.Protocols)
	plain.Config.Protocols.SetUnencryptedHTTP2(true)
	plain.Start()
	t.Cleanup(plain.Close)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	t.Cleanup(secure.Close)
	for protocol, server := range map[string]*httptest.Server{"GRPC": plain, "grpc": plain, "GRPCS": secure} {
		s.ServiceAt("web", server.Listener.Addr().String())
		s.Ingress("shop", Values{"backend-protocol": protocol}, "shop.test Prefix / web")
		got := s.Through("http://shop.test/")
		want(t, protocol, []string{got.Proto, got.Header.Get("X-Real-Ip")}, []string{"HTTP/2.0", "127.0.0.1"})
	}
}

func TestFastCGI(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = fcgi.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, fcgi.ProcessEnv(r)["SCRIPT_FILENAME"])
		}))
	}()
	s := ingresstest.New(t)
	s.ServiceAt("php", listener.Addr().String())
	s.Ingress("shop", Values{"backend-protocol": "FCGI", "fastcgi-index": "index.php", "fastcgi-params-configmap": "params"}, "shop.test Prefix / php")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/")

	s.ConfigMap("params", Values{"SCRIPT_FILENAME": "/app$fastcgi_script_name"})
	want(t, "the script", s.Get("http://shop.test/admin/").Body, "/app/admin/index.php")

	s.ConfigMap("params", Values{"SCRIPT_FILENAME": "/app; root /"})
	want(t, "the effect", s.WantFinding(finding.Invalid, "SCRIPT_FILENAME").Effect, finding.Refused)
}

func TestRetries(t *testing.T) {
	s := ingresstest.New(t)
	var calls atomic.Int32
	busy := func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	s.Service("web", busy, busy, busy, busy)
	for _, test := range []struct {
		config, annotations Values
		method              string
		calls               int32
	}{
		{nil, nil, "GET", 1},
		{nil, Values{"proxy-next-upstream": "error http_503"}, "GET", 3},
		{nil, Values{"proxy-next-upstream": "http_503 off"}, "GET", 1},
		{nil, Values{"proxy-next-upstream": "http_503", "proxy-next-upstream-tries": "0"}, "GET", 4},
		{nil, Values{"proxy-next-upstream": "http_503"}, "POST", 1},
		{nil, Values{"proxy-next-upstream": "http_503 non_idempotent"}, "POST", 3},
		{nil, Values{"proxy-next-upstream": "http_503 non_idempotent", "proxy-request-buffering": "off"}, "POST", 1},
		{Values{"proxy-next-upstream": "http_503", "proxy-next-upstream-tries": "2", "retry-non-idempotent": "true"}, nil, "POST", 2},
	} {
		s.Configure(test.config)
		s.Ingress("shop", test.annotations, "shop.test Prefix / web")
		calls.Store(0)
		s.Do(test.method, "http://shop.test/", strings.NewReader(map[string]string{"POST": "body"}[test.method]))
		want(t, fmt.Sprint("the calls with ", test.config, test.annotations), calls.Load(), test.calls)
	}
}

func TestReadTimeoutAndRetryWindow(t *testing.T) {
	t.Parallel()
	s := ingresstest.New(t)
	var calls atomic.Int32
	stuck := func(_ http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		<-r.Context().Done()
	}
	s.Service("web", stuck, stuck)
	s.Ingress("shop", Values{"proxy-read-timeout": "1", "proxy-next-upstream-timeout": "1"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusGatewayTimeout, "http://shop.test/")
	want(t, "the calls", calls.Load(), 1)
}

// deafBackend accepts connections, and neither reads from them nor answers.
func deafBackend(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestSendTimeout(t *testing.T) {
	t.Parallel()
	s := ingresstest.New(t)
	s.ServiceAt("web", deafBackend(t))
	s.Ingress("shop", Values{"proxy-send-timeout": "1", "proxy-body-size": "0"}, "shop.test Prefix / web")
	want(t, "the status", s.Do(http.MethodPost, "http://shop.test/", strings.NewReader(strings.Repeat("x", 16<<20))).Status, http.StatusGatewayTimeout)
}

func TestConnectTimeoutBoundsTheHandshake(t *testing.T) {
	t.Parallel()
	s := ingresstest.New(t)
	s.ServiceAt("web", deafBackend(t))
	s.Configure(Values{"proxy-connect-timeout": "600"})
	s.Ingress("shop", Values{"proxy-connect-timeout": "1", "backend-protocol": "HTTPS", "proxy-next-upstream": "off"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusGatewayTimeout, "http://shop.test/")
}

func TestBackendKeepalive(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config       Values
		pause        time.Duration
		fewest, most int
	}{
		"default":  {nil, 0, 1, 1},
		"off":      {Values{"upstream-keepalive-connections": "0"}, 0, 4, 4},
		"requests": {Values{"upstream-keepalive-requests": "2"}, 0, 2, 2},
		"age":      {Values{"upstream-keepalive-time": "1ms"}, 5 * time.Millisecond, 2, 4},
		"timeout":  {Values{"upstream-keepalive-timeout": "0"}, 0, 4, 4},
	} {
		s := ingresstest.New(t)
		s.Configure(test.config)
		s.Service("web", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) })
		s.Ingress("shop", nil, "shop.test Prefix / web")
		seen, client := map[string]bool{}, s.Transport()
		for range 4 {
			seen[proxytest.Send(t, client, http.MethodGet, "http://shop.test/", nil).Body] = true
			time.Sleep(test.pause)
		}
		if len(seen) < test.fewest || len(seen) > test.most {
			t.Errorf("%s: %d connections, want %d to %d", name, len(seen), test.fewest, test.most)
		}
	}
}

func TestBodySize(t *testing.T) {
	s := echoSite(t, []string{"web"})
	for _, test := range []struct {
		config, annotations Values
		largest             int
	}{
		{nil, nil, 1 << 20},
		{Values{"proxy-body-size": "2k"}, nil, 2048},
		{Values{"proxy-body-size": "2k"}, Values{"proxy-body-size": "100"}, 100},
		{Values{"proxy-body-size": "2k"}, Values{"proxy-body-size": "10MB"}, 2048},
		{nil, Values{"proxy-body-size": "200K", "client-body-buffer-size": "100k"}, 200 << 10},
	} {
		s.Configure(test.config)
		s.Ingress("shop", test.annotations, "shop.test Prefix / web")
		for size, status := range map[int]int{test.largest: 200, test.largest + 1: 413} {
			text := strings.Repeat("x", size)
			for framing, body := range map[string]io.Reader{"counted": strings.NewReader(text), "chunked": bufio.NewReader(strings.NewReader(text))} {
				want(t, fmt.Sprint(framing, " ", size, " with ", test.annotations), s.Do(http.MethodPost, "http://shop.test/", body).Status, status)
			}
		}
	}
}

func TestRequestBuffering(t *testing.T) {
	s := echoSite(t, []string{"web"})
	for setting, length := range map[string]int64{"on": 4, "off": -1} {
		s.Ingress("shop", Values{"proxy-request-buffering": setting}, "shop.test Prefix / web")
		reply := s.Do(http.MethodPost, "http://shop.test/", bufio.NewReader(strings.NewReader("body")))
		want(t, "the length with buffering "+setting, ingresstest.Received(t, reply).ContentLength, length)
	}
}

func TestResponseBufferingFreesTheBackend(t *testing.T) {
	s := ingresstest.New(t)
	sent := make(chan error, 1)
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) {
		_, err := w.Write(make([]byte, 32<<20))
		sent <- err
	})
	s.Ingress("shop", Values{"proxy-buffering": "on", "proxy-max-temp-file-size": "64m"}, "shop.test Prefix / web")
	if _, err := io.WriteString(s.Dial(proxytest.HTTP), "GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n"); err != nil {
		t.Fatal(err)
	}
	select {
	case err := <-sent:
		want(t, "the backend's error", err, nil)
	case <-time.After(proxytest.Patience):
		t.Fatal("the backend waits for a client that reads nothing")
	}
}

func TestResponseHeadSize(t *testing.T) {
	s := ingresstest.New(t)
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Token", strings.Repeat("t", 100<<10)) })
	for size, status := range map[string]int{"4k": http.StatusBadGateway, "128k": http.StatusOK} {
		s.Ingress("shop", Values{"proxy-buffer-size": size}, "shop.test Prefix / web")
		s.WantStatus(status, "http://shop.test/")
	}
}
