package identity

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

var shop = &v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: "shop-1", UID: "0a1b2c3d-0000-4000-8000-000000000000"}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNamesLeadBackToTheSite(t *testing.T) {
	for _, name := range []string{"a", "site-a-0a1b2c3d", strings.Repeat("x", v1alpha1.MaxSiteName)} {
		site := Site{Name: name, UID: shop.UID}
		if got := SiteOfClusterName(site.ClusterName()); got != name || len(validation.IsDNS1123Label(site.Namespace())) > 0 {
			t.Errorf("Site %s has the namespace %s, which leads to %q", name, site.Namespace(), got)
		}
	}
	for _, name := range []string{"lintel-site", "lintel-hub", "site-a-0a1b2c3d", "csr-12345"} {
		if got := SiteOfClusterName(name); got != "" {
			t.Errorf("%s is taken for site %s's", name, got)
		}
	}
}

func TestCheckRequest(t *testing.T) {
	type spec = certificatesv1.CertificateSigningRequestSpec
	key := must(NewKey())
	subject := func(edit func(*pkix.Name)) func(*spec) {
		return func(s *spec) {
			name := Of(shop).subject()
			edit(name)
			s.Request = must(cert.MakeCSR(key.private, name, nil, nil))
		}
	}
	if got, err := CheckRequest(shop, must(MakeRequest(shop, key)).Spec); err != nil || got.Fingerprint() != key.Public().Fingerprint() {
		t.Fatalf("The agent's own request gives the key %x and %v", got, err)
	}
	for name, c := range map[string]struct {
		edit func(*spec)
		want string
	}{
		"another signer":    {func(s *spec) { s.SignerName = TokenSigner }, "signerName"},
		"another usage":     {func(s *spec) { s.Usages = []certificatesv1.KeyUsage{certificatesv1.UsageServerAuth} }, "usages"},
		"no end":            {func(s *spec) { s.ExpirationSeconds = nil }, "expirationSeconds"},
		"a second too long": {func(s *spec) { *s.ExpirationSeconds++ }, "expirationSeconds"},
		"no PEM":            {func(s *spec) { s.Request = []byte("hello") }, "PEM"},
		"another UID":       {subject(func(n *pkix.Name) { n.CommonName = Site{Name: shop.Name, UID: "other"}.User() }), "subject"},
		"a second group":    {subject(func(n *pkix.Name) { n.Organization = append(n.Organization, "admins") }), "subject"},
		"a further part":    {subject(func(n *pkix.Name) { n.OrganizationalUnit = []string{"x"} }), "subject"},
		"a DNS name": {func(s *spec) {
			s.Request = must(cert.MakeCSR(key.private, Of(shop).subject(), []string{"hub.test"}, nil))
		}, "alternative"},
		"another curve": {func(s *spec) {
			s.Request = must(cert.MakeCSR(must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader)), Of(shop).subject(), nil, nil))
		}, "P-256"},
		"a wrong signature": {func(s *spec) {
			block, _ := pem.Decode(s.Request)
			block.Bytes[len(block.Bytes)-1]++
			s.Request = pem.EncodeToMemory(block)
		}, "verification"},
	} {
		request := must(MakeRequest(shop, key))
		c.edit(&request.Spec)
		if _, err := CheckRequest(shop, request.Spec); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("A request with %s gives %v, want a word of %s", name, err, c.want)
		}
	}
}

func TestOnlyTheKeyOpensASealedToken(t *testing.T) {
	key := must(NewKey())
	sealed := must(key.Public().Seal(Token{Value: "secret"}))
	if token, err := key.Open(sealed); err != nil || token.Value != "secret" {
		t.Errorf("Its key gives %v and %v", token, err)
	}
	if _, err := must(NewKey()).Open(sealed); err == nil {
		t.Error("Another key opens it")
	}
}

const firstFormat = `
current-context: hub
contexts: [{name: hub, context: {cluster: hub, user: hub}}]
clusters: [{name: hub, cluster: {server: "https://hub.test", tls-server-name: api.test}}]
users: [{name: hub, user: {token: secret}}]
`

func firstSecret(edits ...string) map[string][]byte {
	data := map[string][]byte{}
	for key, value := range map[string]string{
		"version": "1\n", "site": shop.Name, "uid": string(shop.UID), "kubeconfig": firstFormat,
		"renew-at": "2030-01-01T00:00:00Z", "expires": "2030-01-02T00:00:00Z", "recovery-url": "http://recovery.test",
	} {
		data[key] = []byte(strings.NewReplacer(edits...).Replace(value))
	}
	return data
}

func TestTheFirstFormatOpens(t *testing.T) {
	want := Credential{
		Site: Of(shop), Hub: Hub{Server: "https://hub.test", ServerName: "api.test"}, Token: "secret", RecoveryURL: "http://recovery.test",
		RenewAt: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Expires: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC),
	}
	for _, data := range []map[string][]byte{firstSecret(), firstSecret("\n", "\r\n")} {
		if got, err := Decode(data); err != nil || got != want {
			t.Errorf("Got %#v and %v", got, err)
		}
	}

	want.Key, want.NextKey, want.NextFor = must(NewKey()), must(NewKey()), shop.UID
	got := must(Decode(must(want.Encode())))
	if got.Key.String() != want.Key.String() || got.NextKey.String() != want.NextKey.String() {
		t.Errorf("The keys came back as %v and %v", got.Key, got.NextKey)
	}
	if got.Key, got.NextKey = want.Key, want.NextKey; got != want {
		t.Errorf("It came back as %#v", got)
	}
	if text := fmt.Sprintf("%v %+v %v", got, &got, got.Key); strings.Contains(text, "secret") || strings.Contains(text, "PRIVATE") {
		t.Errorf("A log would have %s", text)
	}
}

func TestDecodeRefuses(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"1\n", "2", "version"},
		{"https:", "http:", "not an https URL"},
		{"tls-server-name: api.test", "insecure-skip-tls-verify: true", "may have only"},
		{"tls-server-name: api.test", "certificate-authority: /etc/ca.crt", "may have only"},
		{"tls-server-name: api.test", "certificate-authority-data: AAAA", "certificate authority"},
		{"token: secret", "exec: {command: helper}", "must have a token"},
		{"token: secret", "client-certificate-data: AAAA", "the Secret's key"},
		{"token: secret", "token: [secret", "not a kubeconfig"},
		{"current-context: hub", "", "current context"},
		{string(shop.UID), "", "uid"},
		{"2030-01-01T00:00:00Z", "soon", "renew-at"},
	} {
		if _, err := Decode(firstSecret(c.old, c.new)); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("With %q for %q, got %v, want a word of %q", c.new, c.old, err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(firstFormat), must(NewKey()).pem)
	f.Fuzz(func(t *testing.T, kubeconfig, key []byte) {
		data := firstSecret()
		data["kubeconfig"], data["key"] = kubeconfig, key
		if credential, err := Decode(data); err == nil {
			if _, err := Decode(must(credential.Encode())); err != nil {
				t.Errorf("What was read cannot be stored and read again: %v", err)
			}
		}
	})
}
