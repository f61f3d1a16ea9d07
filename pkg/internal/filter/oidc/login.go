package oidc

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/claims"
)

const (
	loginLifetime = 10 * time.Minute
	// maxReturnBytes keeps a login's cookie small. A longer target is forgotten.
	maxReturnBytes = 1500
	// maxKeptClaimBytes is the longest claim that a session keeps unasked.
	maxKeptClaimBytes = 128
)

var errState = errors.New("the login was not begun in this browser, or took too long")

// login is what the callback must know of the request that began it.
type login struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	Return   []byte `json:"return"`
}

// loginCookie is named after the state, so that several tabs can log in at once.
func loginCookie(state string) string { return fmt.Sprintf("login-%.8s", state) }

func origin(x *exchange.Exchange) string {
	return string(x.Client.Scheme) + "://" + string(x.Client.Host)
}

func (h *handler) beginLogin(x *exchange.Exchange) {
	// A script or an image cannot show the provider's page, and a body would be lost.
	if mode := x.Request.Header.Get("Sec-Fetch-Mode"); x.Request.Method != http.MethodGet || mode != nil && string(mode) != "navigate" {
		x.Refuse(http.StatusUnauthorized)
		return
	}
	begun := login{State: rand.Text(), Nonce: rand.Text(), Verifier: rand.Text() + rand.Text(), Return: x.Request.Target}
	if len(begun.Return) > maxReturnBytes {
		begun.Return = []byte{'/'}
	}
	page, err := h.provider.loginPage(begun, origin(x)+h.CallbackPath)
	if err != nil {
		x.Fail(http.StatusServiceUnavailable, err)
		return
	}
	x.Redirect(http.StatusFound, []byte(page))
	if err := seal(h.jar, x, loginCookie(begun.State), begun, x.Start.Add(loginLifetime)); err != nil {
		x.Fail(http.StatusInternalServerError, err)
	}
}

func (h *handler) finishLogin(x *exchange.Exchange, rawQuery string) {
	query, _ := url.ParseQuery(rawQuery)
	state := query.Get("state")
	begun, found := open[login](h.jar, x, loginCookie(state))
	if !found || subtle.ConstantTimeCompare([]byte(begun.State), []byte(state)) != 1 {
		x.Fail(http.StatusBadRequest, errState)
		return
	}
	defer h.jar.remove(x, loginCookie(state))
	if !query.Has("code") {
		x.Fail(http.StatusForbidden, fmt.Errorf("the provider refused the login: %.64q", query.Get("error")))
		return
	}
	token, err := h.provider.redeem(x.Context(), query.Get("code"), begun, origin(x)+h.CallbackPath)
	if err != nil {
		x.Fail(http.StatusBadGateway, fmt.Errorf("finishing a login: %w", err))
		return
	}
	// With the origin before it, a target such as //other.example stays a path.
	x.Redirect(http.StatusFound, append([]byte(origin(x)), begun.Return...))
	if err := seal(h.jar, x, sessionCookie, h.kept(token.Claims), token.Expiry); err != nil {
		x.Fail(http.StatusInternalServerError, err)
	}
}

// kept returns the claims for headers, and the short ones that a rate limit may name.
func (h *handler) kept(all claims.Set) claims.Set {
	kept := claims.Set{}
	for name, raw := range all {
		if len(raw) <= maxKeptClaimBytes {
			kept[name] = raw
		}
	}
	for _, header := range h.Claims {
		if raw := all.Raw(header.Claim); raw != nil {
			kept[header.Claim] = raw
		}
	}
	return kept
}
