package dataplane_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/silence"
)

func getPath(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: shop.test\r\n\r\n" }

// eachStream runs a test on a plain connection and on one with TLS, side by side.
func eachStream(t *testing.T, p *proxytest.Proxy, test func(client *wire)) {
	t.Run("plain", func(t *testing.T) {
		t.Parallel()
		test(dial(t, p))
	})
	t.Run("TLS", func(t *testing.T) {
		t.Parallel()
		test(newWire(t, tls.Client(p.Dial(proxytest.HTTPS), &tls.Config{InsecureSkipVerify: true})))
	})
}

func TestAConnectionServesAtEveryPace(t *testing.T) {
	t.Parallel()
	p := serveFunc(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) })
	eachStream(t, p, func(client *wire) {
		const pastTheRest = 1200 * time.Millisecond
		for _, pause := range []time.Duration{0, 0, 0, pastTheRest, 0, 0} {
			time.Sleep(pause)
			client.send(getPath("/whole")).expect(http.StatusOK, "/whole")
		}
		client.send("\r\n")
		time.Sleep(pastTheRest)
		client.send("G")
		time.Sleep(pastTheRest)
		client.send(getPath("/split")[1:]).expect(http.StatusOK, "/split")
		for range 3 {
			client.send(getPath("/one")).send(getPath("/two"))
			client.expect(http.StatusOK, "/one")
			client.expect(http.StatusOK, "/two")
		}
		_ = silence.CloseWrite(client.send(getPath("/last")).Conn)
		client.expect(http.StatusOK, "/last")
		client.expectEnd()
	})
}

func TestAnIdleConnectionEndsAlsoFromItsRest(t *testing.T) {
	t.Parallel()
	p := serveFunc(t, say("hello"), &model.Settings{Client: model.ClientLimits{IdleTimeout: 3 * time.Second}})
	eachStream(t, p, func(client *wire) {
		for range 3 {
			client.send(getPath("/")).expect(http.StatusOK, "hello")
		}
		client.expectEnd()
	})
}

func TestLargeAnswersOfKnownLengthStayApart(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	p := serve(t, rawBackend(t, func(proxy *wire) {
		for {
			var size, sent int
			if _, err := fmt.Sscanf(proxy.head(), "GET /%d/%d", &size, &sent); err != nil {
				return
			}
			if proxy.send("HTTP/1.1 200 OK\r\nContent-Length: " + strconv.Itoa(size) + "\r\n\r\n" + string(noise[:sent])); sent < size {
				return
			}
		}
	}), retrying)
	eachStream(t, p, func(client *wire) {
		for _, size := range []int{100 << 10, 1, 40 << 10, 41 << 10, len(noise), 256 << 10, 5} {
			client.send(getPath(fmt.Sprintf("/%d/%[1]d", size))).expect(http.StatusOK, string(noise[:size]))
		}
		head := client.send(getPath("/200000/100000")).head()
		if got, _ := io.ReadAll(client); !strings.Contains(head, "Content-Length: 200000") || !bytes.Equal(got, noise[:100000]) {
			client.t.Errorf("of a body that broke off came %d bytes after %q", len(got), head)
		}
	})
}
