package dataplane_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/traffic"
)

func TestAListenerThatJoinsIsAskedFirst(t *testing.T) {
	front := &model.Host{HostSet: "front", Name: "shop.test", FallThrough: true, Routes: []model.Route{proxytest.Route("/new", "new")}}
	p := serveFunc(t, say("old"), front, proxytest.Backend(t, "new", say("new")),
		&model.Listener{Name: "front", Protocol: model.ListenHTTP, Joins: proxytest.HTTP, HostSet: "front"})
	expectReply(t, p.Get(plainURL+"new"), http.StatusOK, "new")
	expectReply(t, p.Get(plainURL+"other"), http.StatusOK, "old")
	expectReply(t, p.Get(secureURL+"new"), http.StatusOK, "old")
}

func TestARealmIsReachedOnlyThroughItsOwnHandshake(t *testing.T) {
	authority := traffic.NewAuthority(t)
	vault, open := proxytest.Host("vault.test", proxytest.Route("/", "web")), proxytest.Host("open.test", proxytest.Route("/", "web"))
	client := authority.Issue(t, "client")
	vault.TLS = model.HostTLS{Certificates: []string{"server"}, Realm: "vault", ClientAuthorities: "clients", RequireClient: true}
	open.TLS = model.HostTLS{Certificates: []string{"server"}, Realm: "open"}
	p := serveFunc(t, say("ok"), vault, open, secretOf("server", authority.Issue(t, "server")),
		&model.Secret{Name: "clients", Authorities: client.CertPEM},
		&model.Listener{Name: proxytest.HTTPS, Protocol: model.ListenHTTPS, HostSet: proxytest.HostSet, StrictTLS: true})
	ask := func(name string, certificates ...tls.Certificate) *wire {
		conn := tls.Client(p.Dial(proxytest.HTTPS), &tls.Config{InsecureSkipVerify: true, ServerName: name,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				return &append(certificates, tls.Certificate{})[0], nil
			}})
		return newWire(t, conn).send("GET / HTTP/1.1\r\nHost: vault.test\r\n\r\n")
	}
	pair, _ := tls.X509KeyPair(client.CertPEM, client.KeyPEM)
	ask("vault.test", pair).expect(http.StatusOK, "ok")
	ask("open.test").expect(http.StatusMisdirectedRequest, "")
	for _, name := range []string{"vault.test", "shop.test"} {
		if head := ask(name).head(); head != "" {
			t.Errorf("%s: the handshake passed, and the answer was %q", name, head)
		}
	}
}

func TestATLSListenerEndsTLSForAStream(t *testing.T) {
	host := &model.Host{HostSet: "tls", Name: "db", Aliases: []string{"*.db.test"}, TLS: model.HostTLS{Certificates: []string{"db"}},
		Stream: &model.Stream{Backends: []model.RouteBackend{{Name: "unused", Status: 500}, {Name: "web", Weight: 1}}}}
	p := proxytest.Start(t, host, secretOf("db", traffic.NewAuthority(t).Issue(t, "db")),
		rawBackend(t, func(w *wire) { _, _ = io.Copy(w.Conn, w.Reader) }), &model.Listener{Name: "tls", Protocol: model.ListenTLS, HostSet: "tls"})
	conn := tls.Client(p.Dial("tls"), &tls.Config{InsecureSkipVerify: true, ServerName: "a.b.db.test", NextProtos: []string{"postgresql"}})
	newWire(t, conn).send("plain").expectText("plain")
	if tls.Client(p.Dial("tls"), &tls.Config{InsecureSkipVerify: true, ServerName: "other.test"}).Handshake() == nil {
		t.Error("an unknown name was served")
	}
}

func TestHTTP3(t *testing.T) {
	p := serveFunc(t, echoBody, &model.Listener{Name: proxytest.HTTPS, Protocol: model.ListenHTTPS, HostSet: proxytest.HostSet, PublicPort: 443, HTTP3: true})
	if got := p.Get(secureURL).Header.Get("Alt-Svc"); !strings.HasPrefix(got, `h3=":443"`) {
		t.Errorf("advertised %q", got)
	}
	client := &http3.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		Dial: func(ctx context.Context, _ string, config *tls.Config, options *quic.Config) (*quic.Conn, error) {
			return quic.DialAddrEarly(ctx, p.Addr(proxytest.HTTPS).String(), config, options)
		},
	}
	defer client.Close()
	body := strings.Repeat("quic", 100000)
	expectReply(t, proxytest.Send(t, client, http.MethodPut, secureURL, strings.NewReader(body)), http.StatusOK, body)
	expectReply(t, proxytest.Send(t, client, http.MethodGet, "https://other.test/", nil), http.StatusNotFound, "")

	ctx, stop := context.WithCancel(t.Context())
	stop()
	if err := p.Run(ctx); err != nil || p.Logs.FilterMessageSnippet("outlasted").Len() > 0 {
		t.Errorf("the idle connections held up the drain: %v", err)
	}
}

func TestTotalTimeOutsEndEvenABusyBackend(t *testing.T) {
	var calls atomic.Int32
	backend := proxytest.Backend(t, "web", func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 || r.URL.Path == "/stuck" {
			<-r.Context().Done()
		}
		say("second try")(w, r)
	})
	transport := retrying
	transport.AttemptTimeout, transport.Retry.Backoff = time.Second, time.Millisecond
	expectReply(t, serve(t, backend, transport).Get(plainURL), http.StatusOK, "second try")
	transport.AttemptTimeout, transport.TotalTimeout = 0, 300*time.Millisecond
	before := calls.Load()
	if expectReply(t, serve(t, backend, transport).Get(plainURL+"stuck"), http.StatusGatewayTimeout, ""); calls.Load() > before+1 {
		t.Error("an attempt began after the total time-out")
	}
}

func TestActiveChecksTakeAnEndpointOutAndBack(t *testing.T) {
	var sick atomic.Bool
	backend := proxytest.Backend(t, "web", say("steady"), func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/health" && sick.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		say("moody")(w, r)
	})
	backend.HealthCheck = &model.HealthCheck{Path: "/health", Interval: 10 * time.Millisecond, Timeout: proxytest.Patience}
	p := serve(t, backend, retrying)
	for _, want := range []int{0, 2} {
		sick.Store(want == 0)
		await.Until(t, fmt.Sprint(want, " of 4 requests on the moody endpoint"), func() error {
			if counts := sharesOf(p, 4); counts["moody"] != want {
				return errors.New(fmt.Sprint(counts))
			}
			return nil
		})
	}
}
