//go:build linux && suite

package faults

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	// patience is only ever spent on a test that fails.
	patience = 2 * time.Minute
	// floodBytes is several times the memory that a flood may cost.
	floodBytes = 4 * usualGrowth
)

// dial connects and sends. The socket stays open until the test ends.
func dial(t *testing.T, address, text string) net.Conn {
	t.Helper()
	conn, err := net.DialTimeout("tcp", address, patience)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	_, _ = io.WriteString(conn, text) // The proxy may refuse it before its end.
	return conn
}

// head starts a request to NAME.test, and leaves it open for more fields.
func head(method, name, path string) string {
	return method + " " + path + " HTTP/1.1\r\nHost: " + name + ".test\r\n"
}

// flood sends text again and again, and reports whether the peer ended that before floodBytes were sent.
func flood(conn net.Conn, text string) (refused bool) {
	block := []byte(strings.Repeat(text, 64*kib/len(text)+1))
	for range floodBytes / len(block) {
		if _, err := conn.Write(block); err != nil {
			return !errors.Is(err, os.ErrDeadlineExceeded)
		}
	}
	return false
}

// readStatus reads a whole response, passing over interim ones.
func readStatus(from *bufio.Reader) (int, error) {
	for {
		response, err := http.ReadResponse(from, nil)
		if err != nil {
			return 0, err
		}
		_, err = io.Copy(io.Discard, response.Body)
		if response.Body.Close(); err != nil || response.StatusCode >= http.StatusOK {
			return response.StatusCode, err
		}
	}
}

// client sends every URL to the proxy's plain port.
func (p *proxy) client(t *testing.T, overHTTP2 bool) *http.Client {
	transport := &http.Transport{
		Protocols: new(http.Protocols),
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, p.HTTP)
		},
	}
	transport.Protocols.SetHTTP1(!overHTTP2)
	transport.Protocols.SetUnencryptedHTTP2(overHTTP2)
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

// frames is an HTTP/2 connection that a test speaks on by hand. A write that fails shows in the next read.
type frames struct {
	*http2.Framer
	conn   net.Conn
	stream uint32
}

func dialHTTP2(t *testing.T, address string, settings ...http2.Setting) *frames {
	t.Helper()
	conn := dial(t, address, http2.ClientPreface)
	f := &frames{Framer: http2.NewFramer(conn, bufio.NewReader(conn)), conn: conn}
	f.ReadMetaHeaders = hpack.NewDecoder(4*kib, nil)
	_ = f.WriteSettings(settings...)
	return f
}

// fields encodes names and values, which take turns, so that they depend on no earlier frame.
func fields(pairs ...string) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for i := 0; i < len(pairs); i += 2 {
		_ = encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1], Sensitive: true})
	}
	return block.Bytes()
}

func requestFields(method, name, path string, more ...string) []byte {
	return fields(append([]string{":method", method, ":scheme", "http", ":authority", name + ".test", ":path", path}, more...)...)
}

// open starts a stream. Only a GET ends its side at once.
func (f *frames) open(method, name, path string) uint32 {
	return f.openWith(http2.HeadersFrameParam{BlockFragment: requestFields(method, name, path), EndHeaders: true, EndStream: method == http.MethodGet})
}

func (f *frames) openWith(headers http2.HeadersFrameParam) uint32 {
	f.stream += 1 + f.stream%2
	headers.StreamID = f.stream
	_ = f.WriteHeaders(headers)
	return f.stream
}

// next passes over frames until one of a type comes.
func next[F http2.Frame](f *frames) (wanted F, err error) {
	for {
		frame, err := f.ReadFrame()
		if wanted, is := frame.(F); is || err != nil {
			return wanted, err
		}
	}
}

// encoded returns the bytes of some frames.
func encoded(write func(*http2.Framer) error) string {
	var text strings.Builder
	_ = write(http2.NewFramer(&text, nil))
	return text.String()
}
