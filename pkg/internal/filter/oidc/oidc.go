// Package oidc logs browsers in at an OpenID Connect provider, by the
// authorization code flow with PKCE. All state is in sealed cookies, so any
// proxy with the same Secret can go on where another began.
package oidc

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/claims"
)

// Config names the provider and the application.
type Config struct {
	// Realm keeps the sessions of different policies apart.
	Realm    string `json:"realm"`
	Issuer   string `json:"issuer"`
	ClientID string `json:"clientID"`
	// Secret has Credentials, in JSON, as its opaque value.
	Secret string `json:"secret"`
	// Authorities is a Secret that replaces the system's, for the provider.
	Authorities  string          `json:"authorities,omitempty"`
	Scopes       []string        `json:"scopes,omitempty"`
	CallbackPath string          `json:"callbackPath"`
	LogoutPath   string          `json:"logoutPath"`
	Claims       []claims.Header `json:"claims,omitempty"`
}

// Credentials are the application's secrets.
type Credentials struct {
	ClientSecret []byte `json:"clientSecret"`
	SessionKey   []byte `json:"sessionKey"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "oidc" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	secret, err := env.Secret(c.Secret)
	if err != nil {
		return nil, err
	}
	var credentials Credentials
	if json.Unmarshal(secret.Opaque, &credentials) != nil {
		return nil, errors.New("the credentials are malformed")
	}
	h := &handler{Config: c, next: next}
	if h.jar, err = newJar(c, credentials); err != nil {
		return nil, err
	}
	h.provider, err = newProvider(env, c, credentials)
	return h, err
}

type handler struct {
	Config
	jar      jar
	provider *provider
	next     exchange.Handler
}

// sessionCookie is the cookie of a user who has logged in. It holds their claims.
const sessionCookie = "session"

func (h *handler) Serve(x *exchange.Exchange) {
	// The target is as the browser sent it, whatever was rewritten since.
	path, query, _ := bytes.Cut(x.Request.Target, []byte{'?'})
	switch string(path) {
	case h.CallbackPath:
		h.finishLogin(x, string(query))
	case h.LogoutPath:
		x.Respond(http.StatusOK, "text/plain; charset=utf-8", []byte("You are logged out.\n"))
		h.jar.remove(x, sessionCookie)
	default:
		if session, found := open[claims.Set](h.jar, x, sessionCookie); found {
			h.jar.withhold(x)
			session.Admit(x, h.Claims)
			h.next.Serve(x)
			return
		}
		h.beginLogin(x)
	}
	x.Response.Header.SetString("Cache-Control", "no-store")
}
