package oidc

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/fetch"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/jwt"
)

var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// discovery is what a provider publishes about itself.
type discovery struct {
	Issuer        string `json:"issuer"`
	Authorization string `json:"authorization_endpoint"`
	Token         string `json:"token_endpoint"`
	Keys          string `json:"jwks_uri"`
}

// knowledge is what has been fetched from a provider. It outlives changes of configuration.
type knowledge struct {
	discovery fetch.Cached[discovery]
	keys      fetch.Cached[jwt.Keys]
}

type provider struct {
	config        Config
	authorization string
	client        fetch.Client
	known         *knowledge
	logger        *zap.Logger
}

func newProvider(env filter.Env, c Config, credentials Credentials) (_ *provider, err error) {
	pair := url.QueryEscape(c.ClientID) + ":" + url.QueryEscape(string(credentials.ClientSecret))
	p := &provider{config: c, authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)), logger: env.Logger()}
	if p.client, err = fetch.New(env, c.Authorities); err != nil {
		return nil, err
	}
	type sharedKey struct{ issuer, authorities string }
	p.known, err = filter.Shared(env, sharedKey{c.Issuer, c.Authorities}, func() (*knowledge, error) { return &knowledge{}, nil })
	return p, err
}

func (p *provider) discover() (*discovery, error) {
	issuer := p.config.Issuer
	document, err := p.client.Get(context.Background(), strings.TrimSuffix(issuer, "/")+"/.well-known/openid-configuration")
	if err != nil {
		return nil, fmt.Errorf("discovering the provider: %w", err)
	}
	var d discovery
	if json.Unmarshal(document, &d) != nil || d.Issuer != issuer {
		return nil, fmt.Errorf("the provider calls itself %.100q, and not %q", d.Issuer, issuer)
	}
	scheme, _, _ := strings.Cut(issuer, ":")
	for _, endpoint := range []string{d.Authorization, d.Token, d.Keys} {
		if !strings.HasPrefix(endpoint, "https://") && !strings.HasPrefix(endpoint, scheme+"://") {
			return nil, fmt.Errorf("the provider's endpoint %.100q is missing, or less secure than its issuer", endpoint)
		}
	}
	return &d, nil
}

func (p *provider) loginPage(begun login, callback string) (string, error) {
	d, err := p.known.discovery.Get(p.discover)
	if err != nil {
		return "", err
	}
	challenge := sha256.Sum256([]byte(begun.Verifier))
	scopes := slices.DeleteFunc(slices.Clone(p.config.Scopes), func(scope string) bool { return scope == "openid" })
	separator := "?"
	if strings.Contains(d.Authorization, "?") {
		separator = "&"
	}
	return d.Authorization + separator + url.Values{
		"response_type": {"code"}, "client_id": {p.config.ClientID}, "redirect_uri": {callback},
		"scope": {strings.Join(append([]string{"openid"}, scopes...), " ")}, "state": {begun.State}, "nonce": {begun.Nonce},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}.Encode(), nil
}

// redeem trades a code for the ID token of the login that it belongs to.
func (p *provider) redeem(ctx context.Context, code string, begun login, callback string) (jwt.Token, error) {
	d, err := p.known.discovery.Get(p.discover)
	if err != nil {
		return jwt.Token{}, err
	}
	document, err := p.client.Post(ctx, d.Token, p.authorization, url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "redirect_uri": {callback}, "code_verifier": {begun.Verifier},
	})
	if err != nil {
		return jwt.Token{}, err
	}
	var reply struct {
		IDToken string `json:"id_token"`
	}
	if json.Unmarshal(document, &reply) != nil {
		return jwt.Token{}, errors.New("the provider's reply is not JSON")
	}
	rules := jwt.Rules{Issuer: p.config.Issuer, Audiences: []string{p.config.ClientID}, Algorithms: algorithms}
	token, err := rules.Verify(reply.IDToken, jwt.RemoteKeys{Client: p.client, URL: d.Keys, Cache: &p.known.keys, Logger: p.logger})
	switch party := token.Claims.Text("azp"); {
	case err != nil:
	case token.Claims.Text("nonce") != begun.Nonce:
		err = errors.New("the ID token is for another login")
	case party != "" && party != p.config.ClientID:
		err = errors.New("the ID token was issued to another client")
	case !time.Now().Before(token.Expiry):
		// Its session would be over at once, and the browser sent round in circles.
		err = errors.New("the ID token has expired")
	}
	return token, err
}
