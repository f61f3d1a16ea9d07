package dataplane_test

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"golang.org/x/crypto/ocsp"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/traffic"
)

func secretOf(name string, certificate traffic.Certificate) *model.Secret {
	return &model.Secret{Name: name, Certificate: certificate.CertPEM, PrivateKey: certificate.KeyPEM}
}

func certifiedHost(name, secret string) *model.Host {
	host := proxytest.Host(name)
	host.TLS = model.HostTLS{Names: []string{name}, Certificate: secret}
	return host
}

func handshake(t *testing.T, p *proxytest.Proxy, config *tls.Config) (tls.ConnectionState, error) {
	config.InsecureSkipVerify = true
	conn := tls.Client(p.Dial(proxytest.HTTPS), config)
	defer conn.Close()
	err := conn.Handshake()
	if err == nil {
		newWire(t, conn).send(getRoot).head() // a ticket arrives with the first read
	}
	return conn.ConnectionState(), err
}

func TestCertificatesAreChosenByNameAndReplacedLive(t *testing.T) {
	authority := traffic.NewAuthority(t)
	p := proxytest.Start(t, certifiedHost("a.apps.test", "exact"), certifiedHost("*.apps.test", "wild"), certifiedHost("broken.test", "broken"),
		secretOf("exact", authority.Issue(t, "exact")), secretOf("wild", authority.Issue(t, "wild")), &model.Secret{Name: "broken"})
	expect := func(shown map[string]string) {
		t.Helper()
		for name, want := range shown {
			if state, err := handshake(t, p, &tls.Config{ServerName: name}); err != nil || state.PeerCertificates[0].DNSNames[0] != want {
				t.Errorf("%q: %v; want the certificate %s", name, err, want)
			}
		}
	}
	expect(map[string]string{"A.apps.test": "exact", "b.apps.test": "wild", "x.b.apps.test": "ingress.local", "": "ingress.local"})
	p.Put(secretOf("exact", authority.Issue(t, "renewed")), secretOf("default", authority.Issue(t, "default")),
		&model.Settings{TLS: model.ServerTLS{DefaultCertificate: "default"}})
	expect(map[string]string{"a.apps.test": "renewed", "other.test": "default", "broken.test": "default"})
}

func TestHandshakeSettings(t *testing.T) {
	const ecdsaSuite, rsaSuite = tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
	own := proxytest.Host("own.test")
	own.TLS.CipherSuites = []uint16{rsaSuite}
	p := proxytest.Start(t, own, proxytest.Host("shop.test"), proxytest.Host(model.CatchAll), &model.Settings{
		DisableHTTP2: true, TLS: model.ServerTLS{RejectUnknown: true, MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{ecdsaSuite}},
	})
	for name, want := range map[string]uint16{"shop.test": ecdsaSuite, "own.test": rsaSuite} {
		state, err := handshake(t, p, &tls.Config{ServerName: name, NextProtos: []string{"h2", "http/1.1"}})
		if err != nil || state.CipherSuite != want || state.NegotiatedProtocol != "http/1.1" {
			t.Errorf("%s: got %s and %q, %v", name, tls.CipherSuiteName(state.CipherSuite), state.NegotiatedProtocol, err)
		}
	}
	if _, err := handshake(t, p, &tls.Config{ServerName: "unknown.test"}); err == nil {
		t.Error("an unknown name got a certificate")
	}
	newWire(t, p.Dial(proxytest.HTTPS)).send(getRoot).expect(http.StatusBadRequest, "HTTPS")
}

func TestSessionsResumeWhereTheKeyIsShared(t *testing.T) {
	start := func(key string, lifetime time.Duration) *proxytest.Proxy {
		return proxytest.Start(t, &model.Secret{Name: "shared", Opaque: []byte("key")},
			&model.Settings{TLS: model.ServerTLS{SessionLifetime: lifetime, TicketKey: key}})
	}
	own, off, brief := start("", time.Hour), start("", 0), start("", time.Nanosecond)
	for name, test := range map[string]struct {
		first, second *proxytest.Proxy
		want          bool
	}{
		"same proxy": {own, own, true}, "turned off": {off, off, false}, "expired": {brief, brief, false},
		"other proxy": {own, start("", time.Hour), false}, "shared key": {start("shared", time.Hour), start("shared", time.Hour), true},
	} {
		config := &tls.Config{ServerName: "shop.test", ClientSessionCache: tls.NewLRUClientSessionCache(1)}
		_, _ = handshake(t, test.first, config)
		if state, err := handshake(t, test.second, config); err != nil || state.DidResume != test.want {
			t.Errorf("%s: resumed %v, %v", name, state.DidResume, err)
		}
	}
}

func TestBackendsAreVerifiedAsEachRouteAsks(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, client := range r.TLS.PeerCertificates {
			say(client.DNSNames[0])(w, r)
		}
		say(" to "+r.TLS.ServerName)(w, r)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	trusted := secretOf("trusted", traffic.NewAuthority(t).Issue(t, "proxy"))
	trusted.Authorities = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	host := proxytest.Host("shop.test")
	for path, config := range map[string]*model.BackendTLS{
		"/lax":      {},
		"/strict":   {Secret: "trusted", Verify: true, Name: "example.com", SendName: true},
		"/misnamed": {Secret: "trusted", Verify: true, Name: "other.test"},
		"/stranger": {Secret: "other", Verify: true, Name: "example.com"},
	} {
		route := proxytest.Route(path, "web")
		route.Transport.TLS = config
		host.Routes = append(host.Routes, route)
	}
	p := proxytest.Start(t, host, trusted, &model.Secret{Name: "other", Authorities: trusted.Certificate},
		&model.Backend{Name: "web", Endpoints: []string{server.Listener.Addr().String()}})
	expectReply(t, p.Get(plainURL+"lax"), http.StatusOK, " to ")
	expectReply(t, p.Get(plainURL+"strict"), http.StatusOK, "proxy to example.com")
	expectReply(t, p.Get(plainURL+"misnamed"), http.StatusBadGateway, "")
	expectReply(t, p.Get(plainURL+"stranger"), http.StatusBadGateway, "")
}

func TestRevocationStatusIsStapled(t *testing.T) {
	issued := traffic.NewAuthority(t).Issue(t, "shop.test")
	pair, _ := tls.X509KeyPair(issued.CertPEM, issued.KeyPEM)
	key := pair.PrivateKey.(crypto.Signer)
	answer, err := ocsp.CreateResponse(issued.Certificate, issued.Certificate,
		ocsp.Response{SerialNumber: issued.SerialNumber, NextUpdate: time.Now().Add(time.Hour)}, key)
	if err != nil {
		t.Fatal(err)
	}
	responder := httptest.NewServer(say(string(answer)))
	defer responder.Close()
	leaf := *issued.Certificate
	leaf.OCSPServer = []string{responder.URL}
	der, err := x509.CreateCertificate(rand.Reader, &leaf, issued.Certificate, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	issued.CertPEM = append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), issued.CertPEM...)

	p := proxytest.Start(t, certifiedHost("shop.test", "shop"), secretOf("shop", issued),
		&model.Settings{AllowLocalTargets: true, TLS: model.ServerTLS{StapleOCSP: true}})
	await.Until(t, "a staple", func() error {
		if state, err := handshake(t, p, &tls.Config{ServerName: "shop.test"}); string(state.OCSPResponse) != string(answer) {
			return errors.Join(errors.New("none yet"), err)
		}
		return nil
	})
}
