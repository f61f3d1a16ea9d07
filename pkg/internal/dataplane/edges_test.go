package dataplane_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestBytesPastAResponseAreNotTheNextResponse(t *testing.T) {
	const forged = "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nforged"
	large := strings.Repeat("x", 100<<10)
	for name, first := range map[string]struct{ method, response string }{
		"a body for HEAD":       {http.MethodHead, "HTTP/1.1 200 OK\r\nContent-Length: 44\r\n\r\n"},
		"chunks after 304":      {http.MethodGet, "HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n"},
		"an understated length": {http.MethodGet, "HTTP/1.1 200 OK\r\nContent-Length: " + strconv.Itoa(len(large)) + "\r\n\r\n" + large},
	} {
		t.Run(name, func(t *testing.T) {
			answered, sent := make(chan struct{}), make(chan struct{})
			p := serve(t, rawBackend(t, func(w *wire) {
				if !strings.Contains(w.head(), " /first ") {
					w.send(okResponse)
					return
				}
				w.send(first.response)
				<-answered
				w.send(forged)
				close(sent)
				w.head()
			}), retrying)
			p.Do(first.method, plainURL+"first", nil)
			close(answered)
			<-sent
			expectReply(t, p.Get(plainURL), http.StatusOK, "ok")
		})
	}
}

func TestTheReadTimeOutAloneEndsAnIdleTunnel(t *testing.T) {
	openTunnel(t, serve(t, rawBackend(t, echoTunnel), model.Transport{ReadTimeout: time.Second, SendTimeout: time.Hour})).expectEnd()
}

func TestTheBackendsSilenceCountsFromTheEndOfTheUpload(t *testing.T) {
	const allowed = time.Second
	p := serve(t, rawBackend(t, func(w *wire) {
		w.head()
		w.head()
	}), model.Transport{ReadTimeout: allowed, StreamRequest: true})
	client := dial(t, p).send("PUT / HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 2\r\n\r\nx")
	time.Sleep(allowed * 4 / 5)
	ended := time.Now()
	client.send("y").expect(http.StatusGatewayTimeout, "")
	if waited := time.Since(ended); waited < allowed {
		t.Errorf("gave up after %v, want at least %v", waited, allowed)
	}
}

func TestARefusalMayNameTheProtocolToUpgradeTo(t *testing.T) {
	p := serve(t, rawBackend(t, func(w *wire) {
		w.head()
		w.send("HTTP/1.1 426 Upgrade Required\r\nUpgrade: websocket\r\nProxy-Connection: close\r\nContent-Length: 0\r\n\r\n")
	}), retrying)
	if head := dial(t, p).send(getRoot).head(); !strings.Contains(head, "\r\nUpgrade: websocket\r\nProxy-Connection: close\r\n") {
		t.Errorf("got %q", head)
	}
	reply := proxytest.Send(t, overHTTP2(p), http.MethodGet, secureURL, nil)
	if reply.Status != http.StatusUpgradeRequired || reply.Header.Get("Upgrade")+reply.Header.Get("Proxy-Connection") != "" {
		t.Errorf("HTTP/2 forbids both fields, and got %d %v", reply.Status, reply.Header)
	}
}

func TestTheBackendsReasonIsPassedOnIfItIsFit(t *testing.T) {
	for line, want := range map[string]string{
		"409 Seat taken": "409 Seat taken", "409": "409 Conflict", "409 a\rSet-Cookie: b": "409 Conflict",
	} {
		p := serve(t, rawBackend(t, func(w *wire) {
			w.head()
			w.send("HTTP/1.1 " + line + "\r\nContent-Length: 0\r\n\r\n")
		}), retrying)
		if head := dial(t, p).send(getRoot).head(); !strings.HasPrefix(head, "HTTP/1.1 "+want+"\r\n") {
			t.Errorf("%q became %q, want %q", line, head, want)
		}
	}
}
