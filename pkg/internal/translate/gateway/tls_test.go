package gateway_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/traffic"
)

func secureListener(name, more string) string {
	return fmt.Sprintf("{name: %s, protocol: HTTPS, tls: {certificateRefs: [{name: %[1]s}]}, %s}", name, more)
}

func pairOf(t *testing.T, certificate traffic.Certificate) []tls.Certificate {
	t.Helper()
	pair, err := tls.X509KeyPair(certificate.CertPEM, certificate.KeyPEM)
	if err != nil {
		t.Fatal(err)
	}
	return []tls.Certificate{pair}
}

// status sends a GET, and returns 0 if no answer comes.
func (s *site) status(url string, adjust func(*tls.Config)) int {
	client := s.client()
	adjust(client.TLSClientConfig)
	response, err := (&http.Client{Transport: client, Timeout: proxytest.Patience}).Get(url)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func TestHTTPSListeners(t *testing.T) {
	s, authority := newSite(t), traffic.NewAuthority(t)
	s.echo("web")
	s.secret("a", authority.Issue(t, "a.test"))
	s.gateway(secureListener("a", "port: 443, hostname: a.test") + ", " + secureListener("b", `port: 443, hostname: "*.b.test"`))
	s.route("shop", "rules: [{"+to("web")+"}]")
	s.wantStatus("Gateway edge", "sets 0 ResolvedRefs=ListenersNotResolved; a 1; b 1 Programmed=Invalid ResolvedRefs=InvalidCertificateRef")
	want(t, "the status without a certificate", s.status("https://x.b.test/", func(*tls.Config) {}), 0)

	certificate := authority.Issue(t, "*.b.test")
	s.secret("b", certificate)
	s.wantStatus("Gateway edge", "sets 0; a 1; b 1")
	want(t, "the certificate", s.send(http.MethodGet, "https://x.b.test/").TLS.PeerCertificates[0].Raw, certificate.Raw)
	want(t, "the certificates in use", len(s.engine.Certificates()), 2)
	for serverName, status := range map[string]int{"y.b.test": http.StatusOK, "a.test": http.StatusMisdirectedRequest, "c.test": 0} {
		want(t, "the status under "+serverName, s.status("https://x.b.test/", func(c *tls.Config) { c.ServerName = serverName }), status)
	}
}

func TestAListenerWithoutItsCertificateKeepsItsName(t *testing.T) {
	s := newSite(t)
	s.echo("web")
	s.secureEcho("secure", traffic.NewAuthority(t).Issue(t, "raw.test"))
	s.secret("wide", traffic.NewAuthority(t).Issue(t, "*.test"))
	s.gateway(secureListener("wide", "port: 443") + ", " + secureListener("admin", "port: 443, hostname: admin.test") +
		", {name: raw, port: 443, protocol: TLS, hostname: raw.test, tls: {certificateRefs: [{name: absent}]}}")
	s.route("shop", "rules: [{"+to("web")+"}]")
	s.put("TLSRoute raw", "parentRefs: [{name: edge}], hostnames: [raw.test], rules: [{"+to("secure")+"}]")
	for _, host := range []string{"admin.test", "raw.test"} {
		want(t, "the status of "+host, s.status("https://"+host+"/", func(*tls.Config) {}), 0)
		want(t, "that under another name", s.status("https://"+host+"/", func(c *tls.Config) { c.ServerName = "a.test" }), http.StatusMisdirectedRequest)
	}
}

func TestEachGroupGetsOnlyItsOwnKeys(t *testing.T) {
	s, authority := newSite(t), traffic.NewAuthority(t)
	s.secret("own", authority.Issue(t, "a.test"))
	s.secret("other/theirs", authority.Issue(t, "b.test"))
	s.put("Gateway other/edge", "gatewayClassName: lintel, listeners: ["+secureListener("theirs", "port: 443")+"]")
	s.gateway(secureListener("own", "port: 443") + ", {name: far, port: 8443, protocol: HTTPS, tls: {certificateRefs: [{name: theirs, namespace: other}]}}")
	secrets := func() (keys []string) {
		for key := range s.entries {
			if key.Kind == model.KindSecret {
				keys = append(keys, key.Group+" has "+key.Name)
			}
		}
		return slices.Sorted(slices.Values(keys))
	}
	apart := []string{"default/edge has default/own/gateway", "other/edge has other/theirs/gateway"}
	want(t, "the Secrets", secrets(), apart)
	s.wantStatus("Gateway edge", "sets 0 ResolvedRefs=ListenersNotResolved; own 0; far 0 Programmed=Invalid ResolvedRefs=RefNotPermitted")

	s.put("ReferenceGrant other/grant", `from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}], to: [{group: "", kind: Secret}]`)
	want(t, "the Secrets with a grant", secrets(), []string{apart[0], "default/edge has other/theirs/gateway", apart[1]})
	s.remove("ReferenceGrant other/grant")
	want(t, "the Secrets after it", secrets(), apart)
}

func TestClientValidation(t *testing.T) {
	s, trusted := newSite(t), traffic.NewAuthority(t)
	s.echo("web")
	s.secret("a", trusted.Issue(t, "a.test"))
	s.authorities("ca", trusted)
	validation := func(name, mode string) string {
		return fmt.Sprintf(`{validation: {mode: %s, caCertificateRefs: [{group: "", kind: ConfigMap, name: %s}]}}`, mode, name)
	}
	listener := func(name string, port int) string {
		return fmt.Sprintf("{name: %s, port: %d, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}", name, port)
	}
	s.put("Gateway edge", "gatewayClassName: lintel, listeners: ["+listener("strict", 443)+", "+listener("lax", 1443)+", "+listener("broken", 2443)+"], "+
		"tls: {frontend: {default: "+validation("ca", "AllowValidOnly")+", perPort: [{port: 1443, tls: "+validation("ca", "AllowInsecureFallback")+
		"}, {port: 2443, tls: "+validation("absent", "AllowValidOnly")+"}]}}")
	s.route("shop", "rules: [{"+to("web")+"}]")
	s.wantStatus("Gateway edge", "sets 0 Accepted=ListenersNotValid ResolvedRefs=ListenersNotResolved InsecureFrontendValidationMode=ConfigurationChanged; "+
		"strict 1; lax 1; broken 1 Accepted=NoValidCACertificate Programmed=Invalid ResolvedRefs=InvalidCACertificateRef")
	want(t, "the broken listener", s.Addr("gateway-tcp-2443"), nil)

	show := func(authority *traffic.Authority) func(*tls.Config) {
		pair := pairOf(t, authority.Issue(t, "client"))
		return func(c *tls.Config) {
			c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair[0], nil }
		}
	}
	good, stranger, none := show(trusted), show(traffic.NewAuthority(t)), func(*tls.Config) {}
	want(t, "the strict port", []int{s.status("https://a.test/", good), s.status("https://a.test/", stranger), s.status("https://a.test/", none)}, []int{200, 0, 0})
	want(t, "the lax port", []int{s.status("https://a.test:1443/", stranger), s.status("https://a.test:1443/", none)}, []int{200, 200})
}

// secureEcho starts a Service over TLS, which names itself after the client's certificate if there is one.
func (s *site) secureEcho(name string, certificate traffic.Certificate) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := name
		if len(r.TLS.PeerCertificates) > 0 {
			answer += " for " + r.TLS.PeerCertificates[0].DNSNames[0]
		}
		ingresstest.EchoHandler(answer, 0)(w, r)
	}))
	server.TLS = &tls.Config{Certificates: pairOf(s.t, certificate), ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	s.t.Cleanup(server.Close)
	s.serviceAt(name, server.Listener.Addr().String())
}

func TestBackendTLSPolicy(t *testing.T) {
	s, authority := plainSite(t), traffic.NewAuthority(t)
	s.secureEcho("web", authority.Issue(t, "web.test"))
	s.authorities("ca", authority)
	s.route("shop", "rules: [{"+to("web")+"}]")
	const whole, ca = `targetRefs: [{group: "", kind: Service, name: web}], `, `caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]`
	for validation, test := range map[string]struct{ answer, status string }{
		ca + ", hostname: web.test":   {"web", "edge"},
		ca + ", hostname: wrong.test": {"502", "edge"},
		ca + ", hostname: sni.test, subjectAltNames: [{type: Hostname, hostname: web.test}]": {"web", "edge"},
		ca + ", hostname: web.test, subjectAltNames: [{type: URI, uri: 'spiffe://a/b'}]":     {"502", "edge"},
		"wellKnownCACertificates: System, hostname: web.test":                                {"502", "edge"},
		strings.Replace(ca, "name: ca", "name: absent", 1) + ", hostname: web.test":          {"500", "edge Accepted=NoValidCACertificate ResolvedRefs=InvalidCACertificateRef"},
		strings.Replace(ca, "ConfigMap", "Vault", 1) + ", hostname: web.test":                {"500", "edge Accepted=NoValidCACertificate ResolvedRefs=InvalidKind"},
	} {
		s.put("BackendTLSPolicy old", whole+"validation: {"+validation+"}")
		s.wantAnswers(map[string]string{"http://a.test/": test.answer})
		s.wantStatus("BackendTLSPolicy old", test.status)
	}

	s.put("BackendTLSPolicy old", whole+"validation: {"+ca+", hostname: wrong.test}")
	s.put("BackendTLSPolicy new", whole+"validation: {"+ca+", hostname: web.test}")
	s.wantAnswers(map[string]string{"http://a.test/": "502"})
	s.wantStatus("BackendTLSPolicy new", "edge Accepted=Conflicted")
	s.put("BackendTLSPolicy new", strings.Replace(whole, "web", "web, sectionName: http", 1)+"validation: {"+ca+", hostname: web.test}")
	s.wantAnswers(map[string]string{"http://a.test/": "web"})

	s.put("Gateway edge", "gatewayClassName: lintel, listeners: ["+plainListener+"], tls: {backend: {clientCertificateRef: {name: identity}}}")
	s.wantAnswers(map[string]string{"http://a.test/": "500"})
	s.wantStatus("Gateway edge", "sets 0 ResolvedRefs=InvalidClientCertificateRef; http 1")
	s.secret("identity", authority.Issue(t, "edge"))
	s.wantAnswers(map[string]string{"http://a.test/": "web for edge"})
}

func TestTLSRoutes(t *testing.T) {
	s, authority := newSite(t), traffic.NewAuthority(t)
	s.echo("plain")
	s.secureEcho("wide", authority.Issue(t, "wide"))
	s.secureEcho("narrow", authority.Issue(t, "narrow"))
	s.secret("a", authority.Issue(t, "a.test", "end.test"))
	s.gateway(`{name: pass, port: 443, protocol: TLS, hostname: "*.pass.test", tls: {mode: Passthrough}},
		{name: end, port: 443, protocol: TLS, hostname: end.test, tls: {certificateRefs: [{name: a}]}}, ` + secureListener("a", "port: 443, hostname: a.test"))
	route := func(name, listener, hostname string) {
		s.put("TLSRoute "+name, fmt.Sprintf("parentRefs: [{name: edge, sectionName: %s}], hostnames: [%q], rules: [{%s}]", listener, hostname, to(name)))
	}
	route("wide", "pass", "*.test")
	route("narrow", "pass", "x.pass.test")
	route("absent", "pass", "y.pass.test")
	route("plain", "end", "end.test")
	s.route("web", "rules: [{"+to("plain")+"}]")
	s.wantAnswers(map[string]string{"https://a.b.pass.test/": "wide", "https://x.pass.test/": "narrow", "https://end.test/": "plain", "https://a.test/": "plain"})
	for _, host := range []string{"y.pass.test", "other.test"} {
		want(t, "the status of "+host, s.status("https://"+host+"/", func(*tls.Config) {}), 0)
	}

	s.put("BackendTLSPolicy plain", `targetRefs: [{group: "", kind: Service, name: plain}], validation: {wellKnownCACertificates: System, hostname: a.test}`)
	want(t, "a session that would go in the clear", s.status("https://end.test/", func(*tls.Config) {}), 0)
}
