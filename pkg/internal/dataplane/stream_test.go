package dataplane_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/pires/go-proxyproto"

	"lintel.dev/lintel/pkg/internal/filter/forwarded"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

const proxyLine = "PROXY TCP4 203.0.113.5 192.0.2.1 51000 443\r\n"

var trustLoopback = &model.Settings{Trust: model.Trust{Peers: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}}

func TestBothVersionsOfThePROXYProtocol(t *testing.T) {
	p := proxytest.Start(t, trustLoopback,
		&model.Listener{Name: proxytest.HTTP, Protocol: model.ListenHTTP, HostSet: proxytest.HostSet, ProxyProtocol: true},
		proxytest.Host("shop.test", proxytest.Route("/", "web", forwarded.Config{})),
		proxytest.Backend(t, "web", func(w http.ResponseWriter, r *http.Request) {
			say(r.Header.Get("X-Real-IP")+" "+r.Header.Get("X-Forwarded-Proto"))(w, r)
		}))
	binary, _ := proxyproto.HeaderProxyFromAddrs(2,
		net.TCPAddrFromAddrPort(netip.MustParseAddrPort("[2001:db8::5]:1")), net.TCPAddrFromAddrPort(netip.MustParseAddrPort("[2001:db8::1]:80"))).Format()
	dial(t, p).send(proxyLine+getRoot).expect(http.StatusOK, "203.0.113.5 https")
	dial(t, p).send(string(binary)+getRoot).expect(http.StatusOK, "2001:db8::5 http")
	dial(t, p).send(getRoot).expectEnd()
}

func TestTCPIsRelayedWithTheClientsAddress(t *testing.T) {
	backend := rawBackend(t, func(w *wire) { _, _ = io.Copy(w.Conn, w.Reader) })
	backend.Endpoints = append(backend.Endpoints, deadAddress(t))
	p := proxytest.Start(t, trustLoopback, backend, &model.Listener{
		Name: "tcp", Protocol: model.ListenTCP, ProxyProtocol: true,
		Stream: &model.Stream{Backends: []model.RouteBackend{{Name: "web"}}, SendProxyProtocol: true, Retry: retrying.Retry},
	})
	for range 3 {
		newWire(t, p.Dial("tcp")).send(proxyLine + "hello").expectText(proxyLine + "hello")
	}
}

func TestUDPClientsGetTheirOwnAnswers(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		for buffer := make([]byte, 100); ; {
			n, from, err := server.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = server.WriteTo(buffer[:n], from)
		}
	}()
	for _, responses := range []*int{nil, new(1)} {
		p := proxytest.Start(t, &model.Backend{Name: "dns", Endpoints: []string{server.LocalAddr().String()}},
			&model.Listener{Name: "udp", Protocol: model.ListenUDP, Stream: &model.Stream{Backends: []model.RouteBackend{{Name: "dns"}}, Responses: responses}})
		first, second := newWire(t, p.Dial("udp")), newWire(t, p.Dial("udp"))
		for range 50 {
			first.send("one")
			second.send("two").expectText("two")
			first.expectText("one")
		}
	}
}

func TestPassthroughLeavesTLSToTheBackend(t *testing.T) {
	vault := httptest.NewTLSServer(say("unopened"))
	defer vault.Close()
	sealed := proxytest.Host("vault.test")
	sealed.Stream = &model.Stream{Backends: []model.RouteBackend{{Name: "vault"}}, ExactName: true}
	p := serveFunc(t, say("opened"), sealed, &model.Backend{Name: "vault", Endpoints: []string{vault.Listener.Addr().String()}},
		&model.Listener{Name: proxytest.HTTPS, Protocol: model.ListenHTTPS, HostSet: proxytest.HostSet, Passthrough: true})
	reply := p.Get("https://vault.test/")
	if expectReply(t, reply, http.StatusOK, "unopened"); !reply.TLS.PeerCertificates[0].Equal(vault.Certificate()) {
		t.Error("the client did not see the backend's certificate")
	}
	expectReply(t, proxytest.Send(t, overHTTP2(p), http.MethodGet, secureURL, nil), http.StatusOK, "opened")
	nameless := tls.Client(p.Dial(proxytest.HTTPS), &tls.Config{InsecureSkipVerify: true})
	newWire(t, nameless).send(getRoot).expect(http.StatusOK, "opened")
}
