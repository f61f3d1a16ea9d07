package policy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

type claimSet = map[string]any

// provider is an OpenID Connect provider whose one user is always logged in.
type provider struct {
	*httptest.Server
	t *testing.T

	mutex      sync.Mutex
	key        jose.JSONWebKey
	keyFetches int
	// codes has the request that each code answered, and the claims to change in its token.
	codes map[string]grant
}

type grant struct {
	asked   url.Values
	changes claimSet
}

func newKey() jose.JSONWebKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return jose.JSONWebKey{Key: key, KeyID: rand.Text()}
}

func newProvider(t *testing.T) *provider {
	p := &provider{t: t, key: newKey(), codes: map[string]grant{}}
	p.Server = httptest.NewTLSServer(p)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) rotate() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.key = newKey()
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	reply := json.NewEncoder(w)
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		_ = reply.Encode(claimSet{"issuer": p.URL, "authorization_endpoint": p.URL + "/login", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys"})
	case "/keys":
		p.keyFetches++
		_ = reply.Encode(claimSet{"keys": []any{claimSet{"kty": "unheard-of"}, p.key.Public()}})
	case "/token":
		g, issued := p.codes[r.PostFormValue("code")]
		delete(p.codes, r.PostFormValue("code"))
		client, secret, _ := r.BasicAuth()
		challenge := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
		if !issued || client != "shop" || secret != "oolong" || r.PostFormValue("redirect_uri") != g.asked.Get("redirect_uri") ||
			base64.RawURLEncoding.EncodeToString(challenge[:]) != g.asked.Get("code_challenge") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_ = reply.Encode(claimSet{"id_token": p.sign(jose.ES256, p.key, claimSet{"nonce": g.asked.Get("nonce")}, g.changes)})
	}
}

// authorize returns where the login page sends the browser back to.
func (p *provider) authorize(page string, changes claimSet) string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	parsed, _ := url.Parse(page)
	code, asked := rand.Text(), parsed.Query()
	p.codes[code] = grant{asked, changes}
	return asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": asked["state"]}.Encode()
}

// sign returns a good token for the audience "shop", but for the changes.
func (p *provider) sign(algorithm jose.SignatureAlgorithm, key jose.JSONWebKey, changes ...claimSet) string {
	claims := claimSet{
		"iss": p.URL, "aud": "shop", "sub": "ada", "exp": time.Now().Add(time.Hour).Unix(), "realm": claimSet{"roles": []string{"ops", "dev"}},
	}
	for _, change := range changes {
		maps.Copy(claims, change)
	}
	payload, _ := json.Marshal(claims)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	if err != nil {
		p.t.Error(err)
		return ""
	}
	signed, _ := signer.Sign(payload)
	token, _ := signed.CompactSerialize()
	return token
}
