//go:build linux && suite

package faults

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"lintel.dev/lintel/test/echo"
)

// impatient shortens every wait for a client, but not so far that a busy machine makes the bystander late.
var impatient = values{"client-header-timeout": "8", "client-body-timeout": "8", "keep-alive": "8", "http-snippet": "send_timeout 8s;"}

// target is a backend for clients that misbehave.
func target(t *testing.T) net.Addr {
	mux := http.NewServeMux()
	mux.Handle("/", echo.Handler("target"))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	// This fills none of the kernel's buffers, of which thousands would be too much for the machine.
	mux.HandleFunc("/begin", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(make([]byte, 64*kib))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.CopyN(w, &pattern{}, floodBytes) })
	return serveHTTP(t, mux)
}

// trickle sends a few bytes a second for as long as the peer takes them.
func trickle(conn net.Conn, text string) {
	for {
		if _, err := io.WriteString(conn, text); err != nil {
			return
		}
		time.Sleep(500 * time.Millisecond)
	}
}

var shutWindow = http2.Setting{ID: http2.SettingInitialWindowSize}

func TestClientsThatStallAreLetGo(t *testing.T) {
	t.Parallel()
	backend := target(t)
	p := startProxy(t, setup{settings: impatient, routes: []route{
		{name: "plain", backend: backend, annotations: values{"proxy-read-timeout": "600"}},
		{name: "streamed", backend: backend, annotations: values{"proxy-read-timeout": "600", "proxy-request-buffering": "off"}},
		{name: "grpc", backend: backend, annotations: values{"proxy-read-timeout": "600", "backend-protocol": "GRPC"}},
		{name: "socket", backend: backend, annotations: values{"proxy-read-timeout": "8"}},
	}})
	const (
		handshake = "\x16\x03\x01\x20\x00\x01\x00\x1f\xfc"
		upgrade   = "Connection: Upgrade\r\nUpgrade: websocket\r\nOrigin: http://a\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
	)
	p.withstand(t, usualGrowth, func() {
		for range 20 {
			dial(t, p.HTTP, "")
			dial(t, p.HTTPS, "")
			dial(t, p.HTTP, head("GET", "plain", "/")+"\r\n")
			dial(t, p.HTTP, head("GET", "socket", "/")+upgrade)
			dial(t, p.HTTP, http2.ClientPreface[:20])
			dialHTTP2(t, p.HTTP)

			go trickle(dial(t, p.HTTP, ""), "\r\n")
			go trickle(dial(t, p.HTTP, head("GET", "plain", "/")), "A: b\r\n")
			go trickle(dial(t, p.HTTPS, handshake), "\x00")
			unended := dialHTTP2(t, p.HTTP)
			stream := unended.openWith(http2.HeadersFrameParam{BlockFragment: requestFields("GET", "plain", "/")})
			go trickle(unended.conn, encoded(func(f *http2.Framer) error { return f.WriteContinuation(stream, false, fields("a", "b")) }))

			for _, name := range []string{"plain", "streamed", "grpc"} {
				dial(t, p.HTTP, head("POST", name, "/")+"Content-Length: 100\r\n\r\nhalf")
				dial(t, p.HTTP, head("POST", name, "/")+"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")
				dialHTTP2(t, p.HTTP).open("POST", name, "/")
				dialHTTP2(t, p.HTTP, shutWindow).open("GET", name, "/begin")
			}
		}
		for range 4 {
			dial(t, p.HTTP, head("GET", "plain", "/large")+"\r\n")
			deaf := dialHTTP2(t, p.HTTP, http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30})
			_ = deaf.WriteWindowUpdate(0, 1<<30)
			deaf.open("GET", "plain", "/large")
		}
	})
}

func TestClientsThatLeaveFreeTheirBackends(t *testing.T) {
	t.Parallel()
	backend := target(t)
	p := startProxy(t, setup{routes: []route{
		{name: "plain", backend: backend, annotations: values{"proxy-read-timeout": "600"}},
		{name: "buffered", backend: backend, annotations: values{"proxy-read-timeout": "600", "proxy-buffering": "on"}},
		{name: "grpc", backend: backend, annotations: values{"proxy-read-timeout": "600", "backend-protocol": "GRPC"}},
	}})
	p.withstand(t, usualGrowth, func() {
		var clients []net.Conn
		for range 10 {
			for _, name := range []string{"plain", "buffered", "grpc"} {
				for _, path := range []string{"/hang", "/begin"} {
					multiplexed := dialHTTP2(t, p.HTTP)
					multiplexed.open("GET", name, path)
					clients = append(clients, multiplexed.conn, dial(t, p.HTTP, head("GET", name, path)+"\r\n"))
				}
			}
		}
		// The last has its answer begun, so the others are well on their way.
		_, err := clients[len(clients)-1].Read(make([]byte, 1))
		must(t, err)
		for i, conn := range clients {
			if i%8 < 4 {
				must(t, conn.(*net.TCPConn).SetLinger(0))
			}
			conn.Close()
		}
	})
}

func TestClientsThatFloodAreCutOff(t *testing.T) {
	t.Parallel()
	settings := values{"keep-alive-requests": "200"}
	maps.Copy(settings, impatient)
	p := startProxy(t, setup{settings: settings, routes: []route{{name: "plain", backend: target(t)}}})
	unended := func(f *frames) uint32 {
		return f.openWith(http2.HeadersFrameParam{BlockFragment: requestFields("GET", "plain", "/")})
	}
	repeated := func(write func(*http2.Framer) error) func(*frames) bool {
		return func(f *frames) bool { return flood(f.conn, encoded(write)) || endsForAFault(f) }
	}
	floods := map[string]func(*frames) (refused bool){
		"pings":    repeated(func(f *http2.Framer) error { return f.WritePing(false, [8]byte{}) }),
		"settings": repeated(func(f *http2.Framer) error { return f.WriteSettings(make([]http2.Setting, 1000)...) }),
		"continuations": func(f *frames) bool {
			stream := unended(f)
			return repeated(func(f *http2.Framer) error { return f.WriteContinuation(stream, false, fields("a", "b")) })(f)
		},
		"one indexed field, again and again": func(f *frames) bool {
			stream := unended(f)
			_ = f.WriteContinuation(stream, false, []byte("\x40\x01a\x7e"+strings.Repeat("b", 0x7e)))
			return repeated(func(f *http2.Framer) error {
				return f.WriteContinuation(stream, false, []byte(strings.Repeat("\xbe", 16*kib)))
			})(f)
		},
		"resets": func(f *frames) bool {
			return resetStreams(f, 100_000, func(stream uint32) error { return f.WriteRSTStream(stream, http2.ErrCodeCancel) })
		},
		"faults that make the proxy reset": func(f *frames) bool {
			return resetStreams(f, 100_000, func(stream uint32) error { return f.WriteWindowUpdate(stream, 1<<31-1) })
		},
	}
	p.withstand(t, usualGrowth, func() {
		var all sync.WaitGroup
		for name, send := range floods {
			f := dialHTTP2(t, p.HTTP)
			all.Go(func() {
				if !send(f) {
					t.Errorf("A flood of %s was taken whole", name)
				}
			})
		}
		pipelined := dial(t, p.HTTP, "")
		all.Go(func() { flood(pipelined, head("GET", "plain", "/")+"\r\n") })
		all.Wait()
		answers, from := 0, bufio.NewReader(pipelined)
		for _, err := readStatus(from); err == nil; _, err = readStatus(from) {
			answers++
		}
		if answers != 200 {
			t.Errorf("%d pipelined requests were answered, want keep-alive-requests", answers)
		}

		resetSlowly(t, dialHTTP2(t, p.HTTP))
		// Each announces a frame of a megabyte, and sends none of it.
		for range 200 {
			f := dialHTTP2(t, p.HTTP)
			_, _ = io.WriteString(f.conn, "\x0f\xff\xff\x00\x00\x00\x00\x00\x01")
			if farewell, err := next[*http2.GoAwayFrame](f); err != nil || farewell.ErrCode != http2.ErrCodeFrameSize {
				t.Fatalf("A large frame got %v, %v", farewell, err)
			}
		}
	})
}

// endsForAFault reports whether the proxy names an error and hangs up. For a second between
// the two, net/http discards what comes, and a fast machine sends a whole flood in that time.
func endsForAFault(f *frames) bool {
	if farewell, err := next[*http2.GoAwayFrame](f); err != nil || farewell.ErrCode == http2.ErrCodeNo {
		return false
	}
	_, err := io.Copy(io.Discard, f.conn)
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

// resetStreams reports whether the proxy ended the connection, or said that it would take no more streams.
func resetStreams(f *frames, count int, reset func(stream uint32) error) bool {
	ended := make(chan error, 1)
	go func() {
		_, err := next[*http2.GoAwayFrame](f)
		ended <- err
	}()
	for i := 0; i < count && len(ended) == 0; i++ {
		_ = reset(f.open("GET", "plain", "/hang"))
	}
	return !errors.Is(<-ended, os.ErrDeadlineExceeded)
}

// resetSlowly stays below what net/http takes for a flood.
func resetSlowly(t *testing.T, f *frames) {
	t.Helper()
	for range 4000 {
		_ = f.WriteRSTStream(f.open("GET", "plain", "/hang"), http2.ErrCodeCancel)
		_ = f.WritePing(false, [8]byte{})
		for answered := false; !answered; {
			frame, err := f.ReadFrame()
			must(t, err)
			if _, told := frame.(*http2.GoAwayFrame); told {
				return
			}
			_, answered = frame.(*http2.PingFrame)
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Error("Streams that were reset did not count towards keep-alive-requests")
}
