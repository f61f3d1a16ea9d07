//go:build linux && suite

package faults

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/echo"
)

// cut stands for a response that the client sees break off.
const cut = 0

// ailment is what a backend does with a connection, and what its client is then to get.
type ailment struct {
	name, protocol string
	behave         func(net.Conn)
	status         int
}

// ailing hands its connections to an ailment until it is cured. Those stay open until the test ends.
type ailing struct {
	net.Listener
	t      *testing.T
	behave func(net.Conn)
	cured  *atomic.Bool
}

func (a ailing) Accept() (net.Conn, error) {
	for {
		conn, err := a.Listener.Accept()
		if err != nil || a.cured.Load() {
			return conn, err
		}
		go func() {
			defer conn.Close()
			a.behave(conn)
			<-a.t.Context().Done()
		}()
	}
}

// answer waits for a request to begin, sends text, and then goes on as told.
func answer(text string, then ...func(net.Conn)) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 16*kib))
		_, _ = io.WriteString(conn, text)
		for _, step := range then {
			step(conn)
		}
	}
}

// answerHTTP2 calls write for each request.
func answerHTTP2(write func(f *http2.Framer, stream uint32) error) func(net.Conn) {
	return func(conn net.Conn) {
		from := bufio.NewReader(conn)
		_, _ = from.Discard(len(http2.ClientPreface))
		f := &frames{Framer: http2.NewFramer(conn, from)}
		for err := f.WriteSettings(); err == nil; {
			var request *http2.HeadersFrame
			if request, err = next[*http2.HeadersFrame](f); err == nil {
				err = write(f.Framer, request.StreamID)
			}
		}
	}
}

func writeStatus(f *http2.Framer, stream uint32, status string) error {
	return f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: fields(":status", status), EndHeaders: true})
}

func reset(conn net.Conn) {
	_ = conn.(*net.TCPConn).SetLinger(0)
	conn.Close()
}

func hangUp(conn net.Conn) { conn.Close() }

func endless(text string) func(net.Conn) { return func(conn net.Conn) { flood(conn, text) } }

func garbage() string {
	var text []byte
	for from := random(0); len(text) < 4*kib; {
		text = binary.BigEndian.AppendUint64(text, from.Uint64())
	}
	return string(text) + "\r\n\r\n"
}

const (
	statusOK = "HTTP/1.1 200 OK\r\n"
	halfBody = statusOK + "Content-Length: 100\r\n\r\nhalf"
	chunks   = statusOK + "Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"
)

func ailments() []ailment {
	return []ailment{
		{"hangs", "HTTP", answer(""), http.StatusGatewayTimeout},
		{"hangs-in-head", "HTTP", answer(statusOK), http.StatusGatewayTimeout},
		{"hangs-in-body", "HTTP", answer(halfBody), cut},
		{"resets", "HTTP", answer("", reset), http.StatusBadGateway},
		{"closes-in-head", "HTTP", answer(statusOK, hangUp), http.StatusBadGateway},
		{"closes-in-body", "HTTP", answer(halfBody, hangUp), cut},
		{"closes-in-chunks", "HTTP", answer(chunks, hangUp), cut},
		{"garbage", "HTTP", answer(garbage()), http.StatusBadGateway},
		{"garbage-chunk", "HTTP", answer(chunks + garbage()), cut},
		{"two-lengths", "HTTP", answer(statusOK + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"), http.StatusBadGateway},
		{"endless-head", "HTTP", answer(statusOK, endless("A: b\r\n")), http.StatusBadGateway},
		{"endless-interims", "HTTP", answer("", endless("HTTP/1.1 100 Continue\r\n\r\n")), http.StatusBadGateway},
		{"endless-trailers", "HTTP", answer(chunks+"0\r\n", endless("A: b\r\n")), cut},
		// The proxy has a meaning of its own for these two.
		{"says-444", "HTTP", answer("HTTP/1.1 444 Mine\r\nConnection: close\r\n\r\n", hangUp), 444},
		{"says-499", "HTTP", answer("HTTP/1.1 499 Mine\r\nConnection: close\r\n\r\n", hangUp), 499},

		{"grpc-hangs", "GRPC", answer(""), http.StatusGatewayTimeout},
		{"grpc-hangs-in-body", "GRPC", answerHTTP2(func(f *http2.Framer, stream uint32) error { return writeStatus(f, stream, "200") }), cut},
		{"grpc-resets", "GRPC", answer("", reset), http.StatusBadGateway},
		{"grpc-resets-stream", "GRPC", answerHTTP2(func(f *http2.Framer, stream uint32) error {
			return f.WriteRSTStream(stream, http2.ErrCodeInternal)
		}), http.StatusBadGateway},
		{"grpc-garbage", "GRPC", answer(garbage(), hangUp), http.StatusBadGateway},
		{"grpc-many-interims", "GRPC", answerHTTP2(func(f *http2.Framer, stream uint32) (err error) {
			for i := 0; i < 16 && err == nil; i++ {
				err = writeStatus(f, stream, "100")
			}
			return err
		}), http.StatusBadGateway},
		{"grpc-endless-head", "GRPC", answerHTTP2(func(f *http2.Framer, stream uint32) error {
			err := f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: fields(":status", "200")})
			for field, i := fields("a", strings.Repeat("~", 8*kib)), 0; i < floodBytes/len(field) && err == nil; i++ {
				err = f.WriteContinuation(stream, false, field)
			}
			return err
		}), http.StatusBadGateway},

		{"tls-hangs", "HTTPS", answer(""), http.StatusGatewayTimeout},
		{"tls-garbage", "HTTPS", answer(garbage()), http.StatusBadGateway},
		{"fastcgi-hangs", "FCGI", answer(""), http.StatusGatewayTimeout},
		{"fastcgi-garbage", "FCGI", answer("\x00" + garbage()), http.StatusBadGateway},
	}
}

func TestBackendsThatFailHarmOnlyTheirRequests(t *testing.T) {
	t.Parallel()
	var routes []route
	var cured atomic.Bool
	for _, a := range ailments() {
		annotations := values{"backend-protocol": a.protocol, "proxy-next-upstream": "off", "proxy-read-timeout": "600", "proxy-connect-timeout": "600"}
		if strings.Contains(a.name, "hangs") {
			annotations["proxy-read-timeout"], annotations["proxy-connect-timeout"] = "3", "3"
		}
		routes = append(routes, route{a.name, serveOn(t, ailing{listen(t, "127.0.0.1"), t, a.behave, &cured}, echo.Handler(a.name)), annotations})
	}
	p := startProxy(t, setup{routes: routes})
	p.withstand(t, usualGrowth, func() {
		var requests sync.WaitGroup
		clients := map[string]*http.Client{"HTTP/1": p.client(t, false), "HTTP/2": p.client(t, true)}
		for _, a := range ailments() {
			for protocol, client := range clients {
				for range 4 {
					requests.Go(func() {
						if got, err := fetch(client, a.name); got != a.status {
							t.Errorf("%s, over %s: got %d, %v; want %d", a.name, protocol, got, err, a.status)
						}
					})
				}
			}
		}
		requests.Wait()

		cured.Store(true)
		for _, a := range ailments() {
			switch {
			case strings.Contains(a.name, "grpc-hangs"):
				// The dead connection is still open, and no request may be sent on it again.
				must(t, p.Expect(t.Context(), "http://"+a.name+".test/", http.StatusOK))
			case a.protocol == "HTTP":
				await.Until(t, a.name+" to serve", func() error { return p.Expect(t.Context(), "http://"+a.name+".test/", http.StatusOK) })
			}
		}
		for _, client := range clients {
			client.CloseIdleConnections()
		}
	})
}

func fetch(client *http.Client, name string) (status int, err error) {
	response, err := client.Get("http://" + name + ".test/")
	if err != nil {
		return -1, err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return cut, fmt.Errorf("after status %d: %w", response.StatusCode, err)
	}
	return response.StatusCode, nil
}
