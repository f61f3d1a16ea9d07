// Package jwt admits the requests that carry a good bearer token.
package jwt

import (
	"bytes"
	"errors"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/fetch"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/claims"
)

// Config says which tokens are good.
type Config struct {
	Rules
	// Keys is a key set in JSON. Without it, one is fetched from KeysURL.
	Keys    string `json:"keys,omitempty"`
	KeysURL string `json:"keysURL,omitempty"`
	// Authorities is a Secret that replaces the system's, for that URL.
	Authorities string          `json:"authorities,omitempty"`
	Claims      []claims.Header `json:"claims,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "jwt" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	keys, err := c.keySource(env)
	if err != nil {
		return nil, err
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		const scheme = "Bearer "
		// Joined, so that a second header cannot pass unchecked behind the first.
		header := x.Request.Header.Joined("Authorization")
		if !exchange.HasPrefixFold(header, scheme) {
			x.Refuse(http.StatusUnauthorized)
			x.Response.Header.AddString("WWW-Authenticate", "Bearer")
			return
		}
		switch token, err := c.Verify(string(bytes.TrimSpace(header[len(scheme):])), keys); {
		case errors.Is(err, ErrNoKeys):
			x.Fail(http.StatusServiceUnavailable, err)
		case err != nil:
			x.Fail(http.StatusUnauthorized, err)
			x.Response.Header.AddString("WWW-Authenticate", `Bearer error="invalid_token"`)
		default:
			token.Claims.Admit(x, c.Claims)
			next.Serve(x)
		}
	}), nil
}

func (c Config) keySource(env filter.Env) (KeySource, error) {
	if c.Keys != "" {
		return ParseKeys([]byte(c.Keys))
	}
	client, err := fetch.New(env, c.Authorities)
	if err != nil {
		return nil, err
	}
	type sharedKey struct{ url, authorities string }
	cache, err := filter.Shared(env, sharedKey{c.KeysURL, c.Authorities}, func() (*fetch.Cached[Keys], error) { return &fetch.Cached[Keys]{}, nil })
	return RemoteKeys{Client: client, URL: c.KeysURL, Cache: cache, Logger: env.Logger()}, err
}
