package nginx_test

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

const vaultURL = "https://vault.test/keys"

// vaultSite returns a root, and a function that sets the vault's annotations beside auth-tls-secret.
func vaultSite(t *testing.T) (*ingresstest.Site, *clientIdentity, func(Values)) {
	s, root := ingresstest.New(t), clientRoot(t, "root")
	s.Echo("web", 1)
	s.Secret("ca", Values{"ca.crt": root.pem()})
	set := func(more Values) {
		annotations := Values{"auth-tls-secret": "default/ca"}
		maps.Copy(annotations, more)
		s.Ingress("vault", annotations, "vault.test Prefix / web", "tls - vault.test")
	}
	set(nil)
	return s, root, set
}

func TestClientCertificateModes(t *testing.T) {
	s, root, set := vaultSite(t)
	expired := func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }
	forServers := func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth} }
	clients := []*clientIdentity{nil, root.issue("good"), clientRoot(t, "root").issue("foreign"), root.issue("old", expired), root.issue("server", forServers)}
	// An outcome is the backend's ssl-client-verify, or "" for a 400.
	for mode, outcomes := range map[string][]string{
		"on":             {"", "SUCCESS", "", "", ""},
		"optional":       {"NONE", "SUCCESS", "", "", ""},
		"optional_no_ca": {"NONE", "SUCCESS", "FAILED:unable to verify the first certificate", "", ""},
		"off":            {"NONE", "NONE", "NONE", "NONE", "NONE"},
		"mistyped":       {"", "SUCCESS", "", "", ""},
	} {
		set(Values{"auth-tls-verify-client": mode})
		for i, client := range clients {
			transport := s.Transport()
			if client != nil {
				transport = client.transport(s)
			}
			reply, got := proxytest.Send(t, transport, "GET", vaultURL, nil, "ssl-client-verify: SUCCESS"), ""
			if reply.Status != 400 {
				got = strings.Join(ingresstest.Received(t, reply).Header.Values("ssl-client-verify"), " | ")
			}
			if got != outcomes[i] {
				t.Errorf("%s, client %d: %q, want %q", mode, i, got, outcomes[i])
			}
		}
	}
}

func TestClientCertificateHeaders(t *testing.T) {
	s, root, set := vaultSite(t)
	s.Configure(Values{"enable-underscores-in-headers": "true"})
	gate := newGate(s)
	client := root.issue("", func(c *x509.Certificate) {
		c.Subject = pkix.Name{CommonName: "ada", Organization: []string{"Tea, Inc."}}
	})
	forged := []string{admitted, "ssl-client-cert: forged", "ssl-client-subject-dn: CN=root", "ssl_client_subject_dn: CN=root", "Connection: ssl-client-verify"}
	want := Values{
		"ssl-client-verify": "SUCCESS", "ssl-client-subject-dn": `CN=ada,O=Tea\, Inc.`, "ssl-client-issuer-dn": "CN=root",
		"ssl_client_subject_dn": "", "ssl-client-cert": "",
	}
	hasHeaders(t, ingresstest.Received(t, client.want(s, 200, vaultURL, forged...)).Header, want)

	set(Values{"auth-tls-pass-certificate-to-upstream": "true", "auth-url": gate.url, "ssl-redirect": "false"})
	want["ssl-client-cert"] = strings.ReplaceAll(url.QueryEscape(client.pem()), "+", "%20")
	hasHeaders(t, ingresstest.Received(t, client.want(s, 200, vaultURL, forged...)).Header, want)
	hasHeaders(t, gate.wantCalls(t, 1)[0].Header, want)

	hasHeaders(t, s.Through("http://vault.test/", forged...).Header, Values{"ssl-client-subject-dn": "", "ssl-client-cert": ""})
	s.WantFinding(finding.Warning, "plain HTTP reaches vault.test")
}

func TestClientCertificateDepthAndRevocation(t *testing.T) {
	s, root, set := vaultSite(t)
	upper := root.issue("upper", asAuthority)
	near, far := upper.issue("near"), upper.issue("lower", asAuthority).issue("far")
	near.want(s, 200, vaultURL)
	far.want(s, 400, vaultURL)
	set(Values{"auth-tls-verify-depth": "2"})
	far.want(s, 200, vaultURL)

	// One connection is kept throughout, and must feel each change.
	connection := near.transport(s)
	for _, c := range []struct {
		about, lists string
		status       int
	}{
		{"another is revoked", root.revoke(time.Hour) + upper.revoke(time.Hour, far), 200},
		{"it is revoked", root.revoke(time.Hour) + upper.revoke(time.Hour, near), 400},
		{"its issuer is revoked", root.revoke(time.Hour, upper) + upper.revoke(time.Hour), 400},
		{"another issuer lists its number", root.revoke(time.Hour, near) + upper.revoke(time.Hour), 200},
		{"its issuer has no list", root.revoke(time.Hour), 400},
		{"the list is overdue", root.revoke(time.Hour) + upper.revoke(-time.Hour), 400},
		{"the list is unreadable", "garbage", 403},
	} {
		s.Secret("ca", Values{"ca.crt": upper.pem() + root.pem(), "ca.crl": c.lists})
		if status := proxytest.Send(t, connection, "GET", vaultURL, nil).Status; status != c.status {
			t.Errorf("%s: status %d, want %d", c.about, status, c.status)
		}
	}
}

func TestClientCertificateCountsOnlyForItsHost(t *testing.T) {
	s, root, _ := vaultSite(t)
	other := clientRoot(t, "other")
	s.Secret("other", Values{"ca.crt": other.pem()})
	s.Ingress("hostless", Values{"auth-tls-secret": "default/other"}, "- Prefix / web")
	s.Ingress("docs", nil, "vault.test Prefix /docs web")
	s.WantStatus(400, "https://vault.test/docs")

	for _, c := range []struct {
		client     *clientIdentity
		serverName string
		status     int
	}{
		{root.issue("ada"), "elsewhere.test", 421},
		// An address is sent as no server name, so the handshake is the catch-all host's.
		{other.issue("eve"), "127.0.0.1", 400},
	} {
		transport := c.client.transport(s)
		transport.TLSClientConfig.ServerName = c.serverName
		if status := proxytest.Send(t, transport, "GET", vaultURL, nil).Status; status != c.status {
			t.Errorf("through %s: status %d, want %d", c.serverName, status, c.status)
		}
	}
}

func TestClientCertificateSubject(t *testing.T) {
	s, root, set := vaultSite(t)
	set(Values{"auth-tls-match-cn": "CN=(ada|ben)$"})
	root.issue("ada").want(s, 200, vaultURL)
	root.issue("adam").want(s, 403, vaultURL)
	clientRoot(t, "ada").want(s, 400, vaultURL)
	s.WantStatus(403, "http://vault.test/")
}

func TestClientCertificateErrorPage(t *testing.T) {
	s, root, set := vaultSite(t)
	set(Values{"auth-tls-error-page": "https://help.test/enrol"})
	hasHeaders(t, s.WantStatus(302, vaultURL).Header, Values{"Location": "https://help.test/enrol"})
	root.issue("ada").want(s, 200, vaultURL)

	set(Values{"auth-tls-error-page": "/enrol"})
	got := ingresstest.Received(t, proxytest.Send(t, clientRoot(t, "admin").transport(s), "DELETE", vaultURL+"?all", strings.NewReader("now")))
	if got.Method != http.MethodGet || got.Target != "/enrol" || got.BodyBytes != 0 {
		t.Errorf("the backend got %+v", got)
	}
	hasHeaders(t, got.Header, Values{"ssl-client-verify": "FAILED:self-signed certificate", "ssl-client-subject-dn": ""})

	s.Configure(Values{"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"})
	set(Values{"auth-tls-error-page": "@enrol", "server-snippet": "location @enrol { return 402; }"})
	s.WantStatus(402, vaultURL)
	set(Values{"auth-tls-error-page": "@enrol"})
	s.WantStatus(500, vaultURL)
}

func TestClientCertificateMistakesNeverOpenAHost(t *testing.T) {
	s, root, set := vaultSite(t)
	client := root.issue("ada")
	s.Secret("keyless", Values{"tls.crt": root.pem()})
	s.Secret("garbled", Values{"ca.crt": "garbage"})
	s.Secret("other/ca", Values{"ca.crt": root.pem()})
	s.Ingress("docs", nil, "vault.test Prefix /docs web")
	for _, c := range []struct {
		name, text    string
		severity      finding.Severity
		with, without int
	}{
		{"auth-tls-secret", "ca", finding.Invalid, 403, 403},
		{"auth-tls-secret", "default/absent", finding.Unresolved, 403, 403},
		{"auth-tls-secret", "default/keyless", finding.Unresolved, 403, 403},
		{"auth-tls-secret", "default/garbled", finding.Unresolved, 403, 403},
		{"auth-tls-secret", "other/ca", finding.Unresolved, 403, 403},
		{"auth-tls-match-cn", "ada", finding.Invalid, 403, 403},
		{"auth-tls-error-page", "/enrol?a=1", finding.Invalid, 200, 400},
		{"limit-rps", "ten", finding.Invalid, 200, 400},
	} {
		set(Values{c.name: c.text})
		client.want(s, c.with, "https://vault.test/docs")
		s.WantStatus(c.without, "https://vault.test/docs")
		s.WantFinding(c.severity, c.name+"]")
	}
}
