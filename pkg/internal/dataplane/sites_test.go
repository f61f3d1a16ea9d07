package dataplane_test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"testing"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/traffic"
)

func TestAJoinedWildcardLeavesTheHandshakesOfTheHostsBehindIt(t *testing.T) {
	authority := traffic.NewAuthority(t)
	front := &model.Host{
		HostSet: "front", Name: "any *.corp.test", Aliases: []string{"*.corp.test"}, FallThrough: true,
		TLS: model.HostTLS{Certificates: []string{"wildcard"}},
	}
	deep, checking := proxytest.Host("a.b.corp.test", proxytest.Route("/", "web")), proxytest.Host("pay.corp.test", proxytest.Route("/", "web"))
	deep.TLS = model.HostTLS{Names: []string{deep.Name}, Certificate: "deep"}
	checking.TLS.ClientAuthorities = "clients"
	vault := httptest.NewTLSServer(say("unopened"))
	defer vault.Close()
	sealed := proxytest.Host("vault.corp.test")
	sealed.Stream = &model.Stream{Backends: []model.RouteBackend{{Name: "vault"}}, ExactName: true}
	p := serveFunc(t, say("opened"), front, deep, checking, sealed,
		secretOf("wildcard", authority.Issue(t, "*.corp.test")), secretOf("deep", authority.Issue(t, deep.Name)),
		&model.Secret{Name: "clients", Authorities: authority.Issue(t, "client").CertPEM},
		&model.Backend{Name: "vault", Endpoints: []string{vault.Listener.Addr().String()}},
		&model.Listener{Name: proxytest.HTTPS, Protocol: model.ListenHTTPS, HostSet: proxytest.HostSet, Passthrough: true},
		&model.Listener{Name: "front", Protocol: model.ListenHTTPS, Joins: proxytest.HTTPS, HostSet: "front"})

	for name, wantAsked := range map[string]bool{deep.Name: false, checking.Name: true, "other.corp.test": false} {
		var asked bool
		conn := tls.Client(p.Dial(proxytest.HTTPS), &tls.Config{InsecureSkipVerify: true, ServerName: name,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				asked = true
				return &tls.Certificate{}, nil
			}})
		if err := conn.HandshakeContext(t.Context()); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if err := conn.ConnectionState().PeerCertificates[0].VerifyHostname(name); err != nil {
			t.Error(err)
		}
		if asked != wantAsked {
			t.Errorf("%s: asked for a client certificate: %t, want %t", name, asked, wantAsked)
		}
		_ = conn.Close()
	}
	expectReply(t, p.Get("https://vault.corp.test/"), http.StatusOK, "unopened")
}

func TestAJoinedCatchAllLeavesNamedHostsAlone(t *testing.T) {
	front := &model.Host{HostSet: "front", Name: model.CatchAll, FallThrough: true, Routes: []model.Route{proxytest.Route("/", "new")}}
	p := serveFunc(t, say("old"), front, proxytest.Backend(t, "new", say("new")),
		&model.Listener{Name: "front", Protocol: model.ListenHTTP, Joins: proxytest.HTTP, HostSet: "front"})
	expectReply(t, p.Get(plainURL), http.StatusOK, "old")
	expectReply(t, p.Get("http://unnamed.test/"), http.StatusOK, "new")
}
