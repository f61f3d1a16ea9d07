package dataplane_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/await"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestNoRequestFailsWhileTheConfigurationChanges(t *testing.T) {
	pods := proxytest.Backend(t, "", say("ok"), say("ok"), say("ok")).Endpoints
	version := func(n int) (*model.Host, *model.Backend) {
		backend := &model.Backend{Name: fmt.Sprint("web-", n/2), Endpoints: pods[n%3 : n%3+1]}
		route := proxytest.Route("/", backend.Name)
		route.Transport = retrying
		return proxytest.Host("shop.test", route), backend
	}
	host, backend := version(0)
	p := proxytest.Start(t, host, backend)
	var clients sync.WaitGroup
	for _, transport := range []*http.Transport{p.Transport(), p.Transport(), overHTTP2(p)} {
		clients.Go(func() {
			for range 300 {
				response, err := (&http.Client{Transport: transport}).Post(secureURL, "", strings.NewReader("x"))
				if err != nil {
					t.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
				if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
					t.Errorf("got %d", response.StatusCode)
				}
			}
		})
	}
	done := make(chan struct{})
	go func() {
		clients.Wait()
		close(done)
	}()
	for n := 1; ; n++ {
		select {
		case <-done:
			return
		default:
		}
		last := backend.Key()
		host, backend = version(n)
		p.Apply(model.Delta{Put: proxytest.Entries(host, backend, &model.Settings{HTTP2Streams: 100 + n%2}), Delete: []model.Key{last}})
	}
}

func TestATunnelOutlivesItsRoute(t *testing.T) {
	p := serve(t, rawBackend(t, echoTunnel), retrying)
	client := openTunnel(t, p)
	p.Apply(model.Delta{Snapshot: true, Put: proxytest.Entries(&model.Listener{Name: proxytest.HTTP, Protocol: model.ListenHTTP})})
	expectReply(t, p.Get(plainURL), http.StatusNotFound, "")
	client.send("still").expectText("still")
}

func TestWhatCannotBeBuiltClosesOnlyItself(t *testing.T) {
	p := serveFunc(t, say("ok"))
	future, secure := proxytest.Route("/future", "web"), proxytest.Route("/secure", "web")
	future.Filters, future.Origin.Name = []model.Filter{{Kind: "from-the-future"}}, "culprit"
	secure.Transport.TLS = &model.BackendTLS{Secret: "late"}
	garbled := model.Encode(&model.Backend{Name: "web"})
	garbled.Body, garbled.Hash = []byte(`{"name": 7}`), "garbled"

	rejections := p.Apply(model.Delta{Put: append(proxytest.Entries(proxytest.Host("shop.test", future, secure, proxytest.Route("/", "web"))), garbled)})
	if len(rejections) != 3 || rejections[1].Origin.Name != "culprit" || !strings.Contains(rejections[1].Reason, "from-the-future") {
		t.Errorf("got %+v", rejections)
	}
	expectReply(t, p.Get(plainURL+"future"), http.StatusServiceUnavailable, "")
	expectReply(t, p.Get(plainURL+"secure"), http.StatusServiceUnavailable, "")
	expectReply(t, p.Get(plainURL), http.StatusOK, "ok")

	p.Apply(model.Delta{Put: proxytest.Entries(&model.Secret{Name: "late"})})
	if standing := p.Rejections(); len(standing) != 2 {
		t.Errorf("once the secret has come, these stand: %+v", standing)
	}
}

func TestAHostMayFallThrough(t *testing.T) {
	narrow := proxytest.Host("shop.test", proxytest.Route("/cart", "cart"))
	p := proxytest.Start(t, narrow, proxytest.Host(model.CatchAll, proxytest.Route("/", "rest")), proxytest.Backend(t, "rest", say("rest")))
	expectReply(t, p.Get(plainURL), http.StatusNotFound, "")
	narrow.FallThrough = true
	p.Put(narrow)
	expectReply(t, p.Get(plainURL), http.StatusOK, "rest")
}

func TestReadyNeedsASnapshotAndItsPorts(t *testing.T) {
	p, busy := proxytest.New(t), listen(t)
	entries := proxytest.Entries(&model.Listener{Name: "a", Protocol: model.ListenHTTP, Port: busy.Addr().(*net.TCPAddr).AddrPort().Port()})
	if p.Apply(model.Delta{Put: entries}); p.Ready() == nil {
		t.Error("ready without a snapshot")
	}
	if rejections := p.Apply(model.Delta{Snapshot: true, Put: entries}); len(rejections) != 1 || p.Ready() == nil {
		t.Errorf("with a busy port: %v, %v", rejections, p.Ready())
	}
	_ = busy.Close()
	if p.Apply(model.Delta{}); p.Ready() != nil || len(p.Rejections()) > 0 {
		t.Errorf("with the port free: %v, %v", p.Ready(), p.Rejections())
	}
}

func TestADrainFinishesWhatIsOpen(t *testing.T) {
	arrived, proceed := make(chan struct{}), make(chan struct{})
	p := serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-proceed
		say("late")(w, r)
	})
	address, idle, open := p.Addr(proxytest.HTTP).String(), dial(t, p), dial(t, p).send(getRoot)
	multiplexed := make(chan proxytest.Reply, 1)
	go func() { multiplexed <- proxytest.Send(t, overHTTP2(p), http.MethodGet, secureURL, nil) }()
	<-arrived
	<-arrived

	ctx, stop := context.WithCancel(t.Context())
	stop()
	drained := make(chan error)
	go func() { drained <- p.Run(ctx) }()
	await.Until(t, "the port to close", func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return nil //nolint:nilerr // the refusal is what is awaited
		}
		return fmt.Errorf("still open (%w)", conn.Close())
	})
	if p.Ready() == nil {
		t.Error("ready while draining")
	}
	idle.expectEnd()
	close(proceed)
	if !open.expect(http.StatusOK, "late") {
		t.Error("the client was not told to reconnect")
	}
	expectReply(t, <-multiplexed, http.StatusOK, "late")
	if err := <-drained; err != nil {
		t.Error(err)
	}
}
