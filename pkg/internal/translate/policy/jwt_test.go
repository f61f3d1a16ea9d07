package policy_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

const bearer = "Authorization: Bearer "

func requireTokens(s *ingresstest.Site, p *provider, more string) {
	trust(s, p.Server)
	attach(s, "jwt", onRoute, `jwt: {issuer: %q, audiences: [shop], jwks: {url: "%[1]s/keys", caRef: {name: ca}}, %s}`, p.URL, more)
}

func TestOnlyGoodTokensPass(t *testing.T) {
	s, p := newSite(t), newProvider(t)
	requireTokens(s, p, "claimHeaders: [{claim: realm.roles, header: X-Roles}, {claim: email, header: X-Email}]")
	good := p.sign(jose.ES256, p.key)
	ingresstest.WantHeaders(t, s.Through("http://shop.test/", bearer+good, "X-Email: forged").Header, "X-Roles: ops,dev", "X-Email:")

	public, _ := json.Marshal(p.key.Public())
	parts, impostor := strings.Split(good, "."), newKey()
	impostor.KeyID = p.key.KeyID
	for about, token := range map[string]string{
		"no algorithm":              base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
		"the public key as a HMAC":  p.sign(jose.HS256, jose.JSONWebKey{Key: public, KeyID: p.key.KeyID}),
		"another signer":            p.sign(jose.ES256, impostor),
		"another token's signature": parts[0] + "." + strings.Split(p.sign(jose.ES256, p.key, claimSet{"sub": "root"}), ".")[1] + "." + parts[2],
		"another audience":          p.sign(jose.ES256, p.key, claimSet{"aud": []string{"blog"}}),
		"no audience":               p.sign(jose.ES256, p.key, claimSet{"aud": []string{}}),
		"another issuer":            p.sign(jose.ES256, p.key, claimSet{"iss": "https://other.test"}),
		"expired":                   p.sign(jose.ES256, p.key, claimSet{"exp": time.Now().Add(-time.Minute).Unix()}),
		"not yet valid":             p.sign(jose.ES256, p.key, claimSet{"nbf": time.Now().Add(time.Hour).Unix()}),
		"no expiry":                 p.sign(jose.ES256, p.key, claimSet{"exp": nil}),
	} {
		if reply := s.Get("http://shop.test/", bearer+token); reply.Status != 401 || !strings.Contains(reply.Header.Get("WWW-Authenticate"), "invalid_token") {
			t.Errorf("%s: status %d, %v", about, reply.Status, reply.Header)
		}
	}
	s.WantStatus(401, "http://shop.test/")

	requireTokens(s, p, "algorithms: [RS256]")
	s.WantStatus(401, "http://shop.test/", bearer+good)
}

func TestKeysFollowTheIssuer(t *testing.T) {
	s, p := newSite(t), newProvider(t)
	requireTokens(s, p, "")
	old := p.sign(jose.ES256, p.key)
	s.WantStatus(200, "http://shop.test/", bearer+old)
	p.rotate()
	s.WantStatus(200, "http://shop.test/", bearer+p.sign(jose.ES256, p.key))
	s.WantStatus(401, "http://shop.test/", bearer+old)

	p.Close()
	s.WantStatus(200, "http://shop.test/", bearer+p.sign(jose.ES256, p.key))
	unprepared := newSite(t)
	requireTokens(unprepared, p, "")
	unprepared.WantStatus(503, "http://shop.test/", bearer+p.sign(jose.ES256, p.key))
}

func TestKeysInAConfigMap(t *testing.T) {
	s, p := newSite(t), newProvider(t)
	keys, _ := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.key.Public()}})
	s.ConfigMap("keys", Values{"jwks": string(keys)})
	attach(s, "jwt", onIngress, "jwt: {issuer: %q, audiences: [shop], jwks: {configMapRef: {name: keys}}}", p.URL)
	s.WantStatus(200, "http://wiki.test/", bearer+p.sign(jose.ES256, p.key))
	s.WantStatus(401, "http://wiki.test/", bearer+p.sign(jose.ES256, newKey()))
}

func TestTenantMayNotNameLocalKeys(t *testing.T) {
	s, p := newSite(t, func(o *translate.Options) { o.AllowLocalTargets = false }), newProvider(t)
	requireTokens(s, p, "")
	s.WantStatus(503, "http://shop.test/", bearer+p.sign(jose.ES256, p.key))
	if p.Close(); p.keyFetches > 0 {
		t.Error("the keys were fetched")
	}
}
