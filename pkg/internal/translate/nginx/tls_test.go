package nginx_test

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

func TestCertificateChoice(t *testing.T) {
	s := echoSite(t, []string{"web"}, func(o *translate.Options) {
		o.DefaultSSLCertificate = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "fallback"}
	})
	s.WantFinding(finding.Unresolved, "Secret default/fallback does not exist", "self-signed")
	names := map[string]string{}
	for secret, hosts := range map[string][]string{
		"fallback": {"fallback.test"}, "listed": {"listed.test"}, "newer": {"listed.test"}, "star": {"*.apps.test"}, "wrong": {"other.test"},
	} {
		names[string(certify(t, s, secret, hosts...).Raw)] = secret
	}
	s.Secret("broken", Values{"tls.crt": "no", "tls.key": "top secret"})
	s.Ingress("old", nil, "listed.test", "a.apps.test", "wrong.test", "missing.test", "broken.test", "unlisted.test",
		"tls listed listed.test", "tls star", "tls wrong wrong.test", "tls missing missing.test", "tls broken broken.test", "tls listed only-tls.test")
	s.Ingress("new", nil, "listed.test Prefix / web", "tls newer listed.test")

	for host, secret := range map[string]string{
		"listed.test": "listed", "a.apps.test": "star", "wrong.test": "fallback", "missing.test": "fallback",
		"broken.test": "fallback", "unlisted.test": "fallback",
	} {
		want(t, "the certificate of "+host, names[string(s.Get("https://" + host + "/").TLS.PeerCertificates[0].Raw)], secret)
		s.WantStatus(http.StatusPermanentRedirect, "http://"+host+"/")
	}
	s.WantStatus(http.StatusNotFound, "http://only-tls.test/")
	s.WantFinding(finding.Unresolved, "spec.tls[2].secretName", "not for wrong.test")
	s.WantFinding(finding.Unresolved, "spec.tls[3].secretName", "does not exist")
	s.WantFinding(finding.Unresolved, "spec.tls[4].secretName", "cannot be used")
	s.WantFinding(finding.Warning, "no entry is for unlisted.test")
	s.WantFinding(finding.Warning, `no rule for "only-tls.test"`)
	s.WantFinding(finding.Warning, "Ingress default/new", "whose certificate Ingress default/old chooses")
	if all := fmt.Sprint(s.Engine.AllFindings()); strings.Contains(all, "top secret") {
		t.Errorf("a finding shows a key: %s", all)
	}

	var inUse []string
	for _, certificate := range s.Engine.Certificates() {
		inUse = append(inUse, certificate.Host+" "+names[string(certificate.Leaf.Raw)])
	}
	want(t, "the certificates in use", inUse, []string{"_ fallback", "a.apps.test star", "listed.test listed"})

	renewed := certify(t, s, "listed", "listed.test")
	want(t, "the renewed certificate", s.Get("https://listed.test/").TLS.PeerCertificates[0].Raw, renewed.Raw)
}

func TestHandshakeSettings(t *testing.T) {
	const gcm, cbc = tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA
	only := func(suite uint16) *tls.Config {
		return &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{suite}}
	}
	for name, test := range map[string]struct {
		config, annotations Values
		accepted, refused   *tls.Config
	}{
		"default ciphers": {accepted: only(gcm), refused: only(cbc)},
		"ssl-ciphers":     {config: Values{"ssl-ciphers": "HIGH:!AESGCM"}, accepted: only(cbc), refused: only(gcm)},
		"host's ciphers":  {annotations: Values{"ssl-ciphers": "ECDHE-ECDSA-AES128-SHA"}, accepted: only(cbc), refused: only(gcm)},
		"only DHE":        {annotations: Values{"ssl-ciphers": "DHE-RSA-AES128-GCM-SHA256"}, accepted: &tls.Config{}, refused: only(gcm)},
		"TLS 1.3 only":    {config: Values{"ssl-protocols": "TLSv1.3"}, accepted: &tls.Config{}, refused: only(gcm)},
		"TLS 1.2 only":    {config: Values{"ssl-protocols": "TLSv1.2"}, accepted: only(gcm), refused: &tls.Config{MinVersion: tls.VersionTLS13}},
		"curves": {
			config:   Values{"ssl-ecdh-curve": "secp384r1:X448"},
			accepted: &tls.Config{CurvePreferences: []tls.CurveID{tls.CurveP384}}, refused: &tls.Config{CurvePreferences: []tls.CurveID{tls.X25519}},
		},
		"reject": {config: Values{"ssl-reject-handshake": "true"}, accepted: &tls.Config{}, refused: &tls.Config{ServerName: "unknown.test"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := ingresstest.New(t)
			certify(t, s, "cert", "shop.test")
			s.Configure(test.config)
			s.Ingress("shop", test.annotations, "shop.test", "tls cert shop.test")
			test.accepted.ServerName = "shop.test"
			if _, err := shakeHands(s, test.accepted); err != nil {
				t.Errorf("refused: %v", err)
			}
			if test.refused.ServerName == "" {
				test.refused.ServerName = "shop.test"
			}
			if _, err := shakeHands(s, test.refused); err == nil {
				t.Error("accepted a client that should be refused")
			}
		})
	}
}

func TestSessionResumption(t *testing.T) {
	key := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{7}, 48))
	for name, test := range map[string]struct {
		config          Values
		same, elsewhere bool
	}{
		"default":    {nil, true, false},
		"off":        {Values{"ssl-session-cache": "false"}, false, false},
		"no time":    {Values{"ssl-session-timeout": "0"}, false, false},
		"tickets":    {Values{"ssl-session-cache": "false", "ssl-session-tickets": "true"}, true, false},
		"shared key": {Values{"ssl-session-tickets": "true", "ssl-session-ticket-key": key}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := ingresstest.New(t), ingresstest.New(t)
			first.Configure(test.config)
			second.Configure(test.config)
			client := &tls.Config{ServerName: "shop.test", MaxVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
			var resumed []bool
			for _, s := range []*ingresstest.Site{first, first, second} {
				state, err := shakeHands(s, client)
				if err != nil {
					t.Fatal(err)
				}
				resumed = append(resumed, state.DidResume)
			}
			want(t, "resumed", resumed, []bool{false, test.same, test.elsewhere})
		})
	}
}

// serveTLS starts a Service that shows a certificate, and tells in its body what the handshake was.
func serveTLS(t *testing.T, s *ingresstest.Site, name string, certificate traffic.Certificate) {
	t.Helper()
	pair, err := tls.X509KeyPair(certificate.CertPEM, certificate.KeyPEM)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s name=%s clients=%d", tls.VersionName(r.TLS.Version), r.TLS.ServerName, len(r.TLS.PeerCertificates))
		if r.TLS.CipherSuite == tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA {
			_, _ = fmt.Fprint(w, " CBC")
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	s.ServiceAt(name, server.Listener.Addr().String())
}

func TestBackendTLS(t *testing.T) {
	s := ingresstest.New(t)
	authority := traffic.NewAuthority(t)
	serveTLS(t, s, "web", authority.Issue(t, "web.default.svc"))
	identity := authority.Issue(t, "proxy")
	s.Secret("ca", Values{"ca.crt": string(authority.Root().CertPEM)})
	s.Secret("stranger", Values{"ca.crt": string(traffic.NewAuthority(t).Root().CertPEM)})
	s.Secret("identity", Values{"ca.crt": string(authority.Root().CertPEM), "tls.crt": string(identity.CertPEM), "tls.key": string(identity.KeyPEM)})
	s.Secret("other/ca", Values{"ca.crt": string(authority.Root().CertPEM)})

	for _, test := range []struct {
		annotations string
		status      int
		body        string
	}{
		{"", 200, "TLS 1.3 name= clients=0"},
		{"verify=on name=wrong server-name=on", 200, "TLS 1.3 name= clients=0"},
		{"secret=default/stranger", 200, "TLS 1.2 name= clients=0"},
		{"secret=default/ca verify=on verify-depth=2 name=web.default.svc", 200, "TLS 1.2 name= clients=0"},
		{"secret=default/identity name=$service_name.$namespace.svc server-name=on protocols=TLSv1.3", 200, "TLS 1.3 name=web.default.svc clients=1"},
		{"secret=default/ca ciphers=ECDHE-ECDSA-AES128-SHA", 200, "TLS 1.2 name= clients=0 CBC"},
		{"secret=default/ca verify=on name=wrong", 502, ""},
		{"secret=default/ca verify=on", 502, ""},
		{"secret=default/stranger verify=on name=web.default.svc", 502, ""},
		{"secret=default/ca verify=on name=$http_x", 503, ""},
		{"secret=ca", 503, ""},
		{"secret=default/absent", 503, ""},
		{"secret=other/ca", 503, ""},
	} {
		annotations := Values{"backend-protocol": "HTTPS"}
		for pair := range strings.FieldsSeq(test.annotations) {
			name, text, _ := strings.Cut(pair, "=")
			annotations["proxy-ssl-"+name] = text
		}
		s.Ingress("shop", annotations, "shop.test Prefix / web")
		if reply := s.Get("http://shop.test/"); reply.Status != test.status || test.status == http.StatusOK && reply.Body != test.body {
			t.Errorf("with %q: %d %q, want %d %q", test.annotations, reply.Status, reply.Body, test.status, test.body)
		}
	}
	s.Configure(Values{"allow-cross-namespace-resources": "true"})
	s.WantStatus(http.StatusOK, "http://shop.test/")
}

func TestBackendTLSSpreadsOverTheHost(t *testing.T) {
	s := ingresstest.New(t)
	authority := traffic.NewAuthority(t)
	serveTLS(t, s, "web", authority.Issue(t, "web.test"))
	s.Secret("ca", Values{"ca.crt": string(authority.Root().CertPEM)})
	s.Ingress("lax", Values{"backend-protocol": "HTTPS"}, "shop.test Prefix / web")
	s.Ingress("strict", Values{"backend-protocol": "HTTPS", "proxy-ssl-secret": "default/ca", "proxy-ssl-verify": "on", "proxy-ssl-name": "wrong"}, "shop.test Prefix /a web")
	s.WantStatus(http.StatusBadGateway, "http://shop.test/")
	s.WantFinding(finding.Note, "Ingress default/lax: because of Ingress default/strict", "proxy-ssl")

	s.Configure(Values{"proxy-ssl-location-only": "true"})
	s.WantStatus(http.StatusOK, "http://shop.test/")
}

func TestAutoHTTPFollowsTheClient(t *testing.T) {
	s := echoSite(t, []string{"plain"})
	serveTLS(t, s, "secure", traffic.NewAuthority(t).Issue(t, "web.test"))
	s.Ingress("shop", Values{"backend-protocol": "AUTO_HTTP"}, "shop.test Prefix /plain plain", "shop.test Prefix /secure secure")
	s.WantStatus(http.StatusOK, "http://shop.test/plain")
	s.WantStatus(http.StatusOK, "https://shop.test/secure")
	s.WantStatus(http.StatusBadGateway, "https://shop.test/plain")
}

func TestPassthrough(t *testing.T) {
	for _, enabled := range []bool{true, false} {
		s := ingresstest.New(t, func(o *translate.Options) { o.EnableSSLPassthrough = enabled })
		own := traffic.NewAuthority(t).Issue(t, "shop.test")
		serveTLS(t, s, "web", own)
		s.Ingress("shop", Values{"ssl-passthrough": "true", "allowlist-source-range": "192.0.2.1"}, "shop.test Prefix / web")
		reply := proxytest.Send(t, s.Transport(), http.MethodGet, "https://shop.test/", nil)
		want(t, "relayed", reply.TLS.PeerCertificates[0].Equal(own.Certificate), enabled)
		s.WantStatus(http.StatusForbidden, "http://shop.test/")
		s.WantFinding(finding.Warning, map[bool]string{true: "bypass the protections", false: "--enable-ssl-passthrough"}[enabled])
	}
}
