package dataplane_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestHeadersKeepTheirOrderAndSpelling(t *testing.T) {
	seen := make(chan string, 1)
	p := serve(t, rawBackend(t, func(w *wire) {
		seen <- w.head()
		w.send("HTTP/1.1 200 OK\r\nz-LAST: 1\r\nKeep-Alive: timeout=5\r\nDate: old\r\nA_b: 2\r\nContent-Length: 0\r\n\r\n")
	}), retrying)
	answer := dial(t, p).send("GET /a%2fb?c HTTP/1.1\r\nSOAPAction: x\r\nhost: shop.test\r\nConnection: X-Hop\r\nX-Hop: 1\r\n" +
		"TE: gzip\r\nunder_score: 1\r\na: 1\r\nA: 2\r\n\r\n").head()
	if got, want := <-seen, "GET /a%2fb?c HTTP/1.1\r\nHost: shop.test\r\nSOAPAction: x\r\na: 1\r\nA: 2\r\n\r\n"; got != want {
		t.Errorf("the backend got %q, want %q", got, want)
	}
	if !strings.Contains(answer, " GMT\r\nz-LAST: 1\r\nA_b: 2\r\nContent-Length: 0\r\n") {
		t.Errorf("the client got %q", answer)
	}
}

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	client := dial(t, serveFunc(t, echoBody))
	client.send("POST / HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 3\r\n\r\none\r\n" +
		"POST / HTTP/1.1\r\nHost: other.test\r\nContent-Length: 6\r\n\r\nunread" +
		"POST / HTTP/1.1\r\nHost: shop.test\r\nTransfer-Encoding: chunked\r\n\r\n3\r\ntwo\r\n0\r\n\r\n")
	client.expect(http.StatusOK, "one")
	client.expect(http.StatusNotFound, "")
	client.expect(http.StatusOK, "two")
}

func TestBadRequestsReachNoBackend(t *testing.T) {
	p := serveFunc(t, func(http.ResponseWriter, *http.Request) { t.Error("a bad request reached the backend") })
	const post = "POST / HTTP/1.1\r\nHost: shop.test\r\n"
	for request, status := range map[string]int{
		post + "Content-Length: 4\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n":  http.StatusBadRequest,
		post + "Transfer-Encoding: chunked\r\n\r\nz\r\n":                           http.StatusBadRequest,
		post + "Transfer-Encoding: gzip\r\n\r\n":                                   http.StatusNotImplemented,
		post + "A: " + strings.Repeat("a", 9<<10) + "\r\n\r\n":                     http.StatusBadRequest,
		post + strings.Repeat("A: "+strings.Repeat("a", 7<<10)+"\r\n", 5) + "\r\n": http.StatusBadRequest,
		"GET /" + strings.Repeat("a", 9<<10) + " HTTP/1.1\r\n\r\n":                 http.StatusRequestURITooLong,
		"TRACE / HTTP/1.1\r\nHost: shop.test\r\n\r\n":                              http.StatusMethodNotAllowed,
		"CONNECT shop.test:443 HTTP/1.1\r\nHost: shop.test\r\n\r\n":                http.StatusMethodNotAllowed,
		"GET /.. HTTP/1.1\r\nHost: shop.test\r\n\r\n":                              http.StatusBadRequest,
	} {
		client := dial(t, p).send(request + getRoot)
		if !client.expect(status, "") {
			t.Errorf("%.60q: the connection stays open", request)
		}
		client.expectEnd()
	}
	expectReply(t, p.Get(plainURL, "Authorization: a", "Authorization: b"), http.StatusBadRequest, "")
	expectReply(t, proxytest.Send(t, overHTTP2(p), http.MethodGet, secureURL+strings.Repeat("a", 9<<10), nil), http.StatusRequestURITooLong, "")
}

func TestOneHostMayAllowLargerHeads(t *testing.T) {
	roomy := proxytest.Host("roomy.test", proxytest.Route("/", "web"))
	roomy.Client = model.ClientLimits{LineBytes: 32 << 10, HeaderBytes: 128 << 10}
	p := serveFunc(t, say("ok"), roomy)
	cookie := "Cookie: " + strings.Repeat("a", 20<<10)
	expectReply(t, p.Get("http://roomy.test/", cookie), http.StatusOK, "ok")
	expectReply(t, p.Get(plainURL, cookie), http.StatusBadRequest, "")
}

func TestAnHTTP10ClientGetsNoChunks(t *testing.T) {
	client := dial(t, serveFunc(t, say(strings.Repeat("x", 5000)))).send("GET / HTTP/1.0\r\nHost: shop.test\r\n\r\n")
	if head := client.head(); strings.Contains(head, "chunked") {
		t.Errorf("got %q", head)
	}
	client.expectText(strings.Repeat("x", 5000))
	client.expectEnd()
}

func TestLargeBodiesPassBothWays(t *testing.T) {
	body := bytes.Repeat([]byte("0123456789abcdef"), 1<<19)
	for name, transport := range map[string]model.Transport{
		"collected": {}, "streamed": {StreamRequest: true}, "read ahead": {BufferResponse: true, ResponseDisk: 1 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, serve(t, proxytest.Backend(t, "web", echoBody), transport), func(t *testing.T, client *http.Transport) {
				for _, sent := range []io.Reader{bytes.NewReader(body), io.MultiReader(bytes.NewReader(body))} {
					if got := proxytest.Send(t, client, http.MethodPut, secureURL, sent); got.Body != string(body) {
						t.Errorf("%d bytes came back as %d, with status %d", len(body), len(got.Body), got.Status)
					}
				}
			})
		})
	}
}

func TestABackendMayRefuseAnUploadBeforeItsEnd(t *testing.T) {
	p := serve(t, rawBackend(t, func(w *wire) {
		w.head()
		w.send("HTTP/1.1 401 No\r\nContent-Length: 7\r\n\r\nsign in")
		<-t.Context().Done()
	}), retrying)
	expectReply(t, p.Do(http.MethodPost, plainURL, bytes.NewReader(make([]byte, 16<<20))), http.StatusUnauthorized, "sign in")
}

func TestTheBodyIsAskedForOnlyIfItIsWanted(t *testing.T) {
	p := serveFunc(t, echoBody)
	const rest = "\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
	wanted := dial(t, p).send("PUT / HTTP/1.1\r\nHost: shop.test" + rest)
	wanted.expectText("HTTP/1.1 100 Continue\r\n\r\n")
	wanted.send("hi").expect(http.StatusOK, "hi")
	if !dial(t, p).send("PUT / HTTP/1.1\r\nHost: other.test"+rest).expect(http.StatusNotFound, "") {
		t.Error("the connection stays open, though the body may or may not follow")
	}
}

func TestEventsHintsAndTrailersArriveAsTheyHappen(t *testing.T) {
	proceed := make(chan struct{})
	p := serveFunc(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "</a.css>")
		w.WriteHeader(http.StatusEarlyHints)
		for _, event := range []string{"", "one\n", "two\n"} {
			_, _ = io.WriteString(w, event)
			_ = http.NewResponseController(w).Flush()
			<-proceed
		}
		w.Header().Set(http.TrailerPrefix+"Sum", "3")
	})
	eachProtocol(t, p, func(t *testing.T, client *http.Transport) {
		var hint string
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
			hint = header.Get("Link")
			return nil
		}})
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, secureURL, nil)
		response, err := client.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		events := bufio.NewReader(response.Body)
		for _, want := range []string{"one\n", "two\n", ""} {
			proceed <- struct{}{}
			if got, _ := events.ReadString('\n'); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		if hint != "</a.css>" || response.Trailer.Get("Sum") != "3" {
			t.Errorf("hint %q, trailer %v", hint, response.Trailer)
		}
	})
}

func TestABodyThatBreaksOffIsSeenToBreakOff(t *testing.T) {
	p := serve(t, rawBackend(t, func(w *wire) {
		w.head()
		w.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")
	}), retrying)
	eachProtocol(t, p, func(t *testing.T, client *http.Transport) {
		response, err := (&http.Client{Transport: client}).Get(secureURL)
		if err == nil {
			defer response.Body.Close()
			_, err = io.ReadAll(response.Body)
		}
		if err == nil {
			t.Error("half a body passed for a whole one")
		}
	})
}

// echoTunnel agrees to any upgrade, greets, and returns all until the client's end.
func echoTunnel(w *wire) {
	if strings.Contains(w.head(), "Upgrade: irc\r\nConnection: upgrade\r\n") {
		w.send("HTTP/1.1 101 OK\r\nUpgrade: irc\r\nConnection: Upgrade\r\n\r\nhello ")
		_, _ = io.Copy(w.Conn, w.Reader)
		w.send(" bye")
	}
}

func openTunnel(t *testing.T, p *proxytest.Proxy) *wire {
	t.Helper()
	client := dial(t, p).send("GET / HTTP/1.1\r\nHost: shop.test\r\nConnection: Upgrade\r\nUpgrade: irc\r\n\r\nearly")
	if head := client.head(); !strings.HasPrefix(head, "HTTP/1.1 101 ") || !strings.Contains(head, "Upgrade: irc\r\n") {
		t.Fatalf("got %q", head)
	}
	client.expectText("hello early")
	return client
}

func TestAnyUpgradeBecomesATunnel(t *testing.T) {
	client := openTunnel(t, serve(t, rawBackend(t, echoTunnel), retrying))
	client.send("more").expectText("more")
	_ = client.Conn.(interface{ CloseWrite() error }).CloseWrite()
	client.expectText(" bye")
	client.expectEnd()
}

func TestAnUpgradeThatWasNotAskedForIsRefused(t *testing.T) {
	p := serve(t, rawBackend(t, func(w *wire) {
		w.head()
		w.send("HTTP/1.1 101 OK\r\n\r\n")
	}), retrying)
	expectReply(t, p.Get(plainURL), http.StatusBadGateway, "")
}

func TestTimeOutsMeasureSilence(t *testing.T) {
	const allowed, pause = time.Second, 50 * time.Millisecond
	backend := proxytest.Backend(t, "web", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stuck" {
			<-r.Context().Done()
		}
		for range 3 * allowed / pause / 2 {
			_, _ = io.WriteString(w, ".")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(pause)
		}
	})
	p := serve(t, backend, model.Transport{ReadTimeout: allowed},
		&model.Settings{Client: model.ClientLimits{HeaderTimeout: allowed, BodyTimeout: allowed, IdleTimeout: allowed}})
	quiet := serve(t, rawBackend(t, echoTunnel), model.Transport{ReadTimeout: allowed, SendTimeout: allowed})
	tunnel, idle := openTunnel(t, quiet), dial(t, p)
	stuck := dial(t, p).send("GET /stuck HTTP/1.1\r\nHost: shop.test\r\n\r\n")
	slowHead := dial(t, p).send("GET / HTTP/1.1\r\nHost: sh")
	slowBody := dial(t, p).send("PUT / HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 2\r\n\r\nx")

	expectReply(t, p.Get(plainURL), http.StatusOK, strings.Repeat(".", 30))
	stuck.expect(http.StatusGatewayTimeout, "")
	slowHead.expectEnd()
	slowBody.expectEnd()
	idle.expectEnd()
	tunnel.expectEnd()
}

func TestAClientThatLeavesFreesTheBackend(t *testing.T) {
	arrived, freed := make(chan struct{}), make(chan struct{})
	p := serveFunc(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
		freed <- struct{}{}
	})
	eachProtocol(t, p, func(t *testing.T, client *http.Transport) {
		ctx, leave := context.WithCancel(t.Context())
		go func() {
			<-arrived
			leave()
		}()
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, secureURL, nil)
		if response, err := client.RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
		select {
		case <-freed:
		case <-time.After(proxytest.Patience):
			t.Fatal("the backend still works for a client that has left")
		}
	})
}

func TestAConnectionEndsAfterItsRequests(t *testing.T) {
	client := dial(t, serveFunc(t, say("ok"), &model.Settings{Client: model.ClientLimits{Requests: 2}}))
	if first, second := client.send(getRoot).expect(http.StatusOK, "ok"), client.send(getRoot).expect(http.StatusOK, "ok"); first || !second {
		t.Errorf("closed after the first: %v, after the second: %v", first, second)
	}
}
