package dataplane_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

const (
	plainURL  = "http://shop.test/"
	secureURL = "https://shop.test/"
	getRoot   = "GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n"
)

// retrying is ingress-nginx's default.
var retrying = model.Transport{Retry: model.Retry{OnError: true, OnTimeout: true, Tries: 3}}

// serve starts a proxy that sends all of shop.test to the backend.
func serve(t *testing.T, backend *model.Backend, transport model.Transport, more ...model.Resource) *proxytest.Proxy {
	t.Helper()
	route := proxytest.Route("/", backend.Name)
	route.Transport = transport
	return proxytest.Start(t, append(more, backend, proxytest.Host("shop.test", route))...)
}

func serveFunc(t *testing.T, handler http.HandlerFunc, more ...model.Resource) *proxytest.Proxy {
	t.Helper()
	return serve(t, proxytest.Backend(t, "web", handler), retrying, more...)
}

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func echoBody(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).EnableFullDuplex()
	_, _ = io.Copy(w, r.Body)
}

// rawBackend hands each connection to a function, and then closes it.
func rawBackend(t *testing.T, handle func(*wire)) *model.Backend {
	t.Helper()
	listener := listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(newWire(t, conn))
			}()
		}
	}()
	return &model.Backend{Name: "web", Endpoints: []string{listener.Addr().String()}}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// deadAddress refuses connections: the port is held, on another address alone.
func deadAddress(t *testing.T) string {
	t.Helper()
	return strings.Replace(listen(t).Addr().String(), "127.0.0.1", "[::1]", 1)
}

// wire is a connection that a test speaks HTTP on by hand.
type wire struct {
	net.Conn
	*bufio.Reader
	t *testing.T
}

func newWire(t *testing.T, conn net.Conn) *wire { return &wire{conn, bufio.NewReader(conn), t} }

func dial(t *testing.T, p *proxytest.Proxy) *wire { return newWire(t, p.Dial(proxytest.HTTP)) }

func (w *wire) Read(p []byte) (int, error) { return w.Reader.Read(p) }

func (w *wire) send(text string) *wire {
	_, _ = io.WriteString(w.Conn, text)
	return w
}

// head returns the next head, or as much of it as came.
func (w *wire) head() (text string) {
	for !strings.HasSuffix(text, "\r\n\r\n") {
		line, err := w.ReadString('\n')
		if text += line; err != nil {
			break
		}
	}
	return text
}

// expect reads a response, and returns whether it ends the connection.
func (w *wire) expect(status int, body string) (closes bool) {
	w.t.Helper()
	response, err := http.ReadResponse(w.Reader, nil)
	if err != nil {
		w.t.Fatalf("no response: %v", err)
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	if response.StatusCode != status || !strings.Contains(string(got), body) || err != nil {
		w.t.Fatalf("got %d %.200q, %v; want %d %.200q", response.StatusCode, got, err, status, body)
	}
	return response.Close
}

func (w *wire) expectText(want string) {
	w.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(w, got); string(got) != want {
		w.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func (w *wire) expectEnd() {
	w.t.Helper()
	if rest, err := io.ReadAll(w); len(rest) > 0 || err != nil && !strings.Contains(err.Error(), "reset") {
		w.t.Fatalf("want the end of the connection, got %q, %v", rest, err)
	}
}

func expectReply(t *testing.T, got proxytest.Reply, status int, body string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Body, body) {
		t.Fatalf("got %d %.200q, want %d %.200q", got.Status, got.Body, status, body)
	}
}

// overHTTP2 returns a transport that speaks nothing else, with or without TLS.
func overHTTP2(p *proxytest.Proxy) *http.Transport {
	transport := p.Transport()
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(true)
	return transport
}

// eachProtocol runs a test as a client of HTTP/1.1 and as one of HTTP/2.
func eachProtocol(t *testing.T, p *proxytest.Proxy, test func(t *testing.T, client *http.Transport)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, p.Transport()) })
	t.Run("HTTP2", func(t *testing.T) { test(t, overHTTP2(p)) })
}
