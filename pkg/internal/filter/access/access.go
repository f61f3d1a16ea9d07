// Package access decides who may use a route: by address, by password and by
// asking an external service, in that order.
package access

import (
	"errors"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/access/external"
	"lintel.dev/lintel/pkg/internal/filter/access/password"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config lists the guards of a route.
type Config struct {
	// Addresses are tried in order. If none covers the client, they neither
	// admit nor refuse it.
	Addresses []AddressRule    `json:"addresses,omitempty"`
	Password  *password.Config `json:"password,omitempty"`
	External  *external.Config `json:"external,omitempty"`
	// SatisfyAny lets one guard admit a request that the others refuse.
	SatisfyAny bool `json:"satisfyAny,omitempty"`
	// SignIn turns a guard's 401 into a redirect to this URL or path.
	SignIn model.Template `json:"signIn,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "access" }

// Empty reports whether there is no guard, and so no need for the filter.
func (c Config) Empty() bool { return len(c.Addresses) == 0 && c.Password == nil && c.External == nil }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (_ exchange.Handler, err error) {
	h := &handler{addresses: c.Addresses, satisfyAny: c.SatisfyAny, next: next}
	if c.Password != nil {
		if h.password, err = c.Password.Build(env); err != nil {
			return nil, err
		}
	}
	if c.External != nil {
		if h.external, err = c.External.Build(env); err != nil {
			return nil, err
		}
	}
	if len(c.SignIn) > 0 {
		h.signIn = new(vars.Compile(c.SignIn))
	}
	return h, nil
}

// abstain is the status of a guard that has no opinion.
const abstain = 0

var errAddress = errors.New("the client's address is not allowed")

type handler struct {
	addresses  addressRules
	password   password.Guard
	external   *external.Guard
	satisfyAny bool
	signIn     *vars.Text
	next       exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	var (
		login password.Result
		reply external.Result
	)
	v := verdict{satisfyAny: h.satisfyAny}
	v.add(h.addresses.Check(x), errAddress)
	if h.password != nil && !v.final {
		login = h.password.Check(x)
		v.add(login.Status, login.Err)
	}
	if h.external != nil && !v.final {
		reply = h.external.Check(x)
		v.add(reply.Status, reply.Err)
	}

	// No backend gets a password. A refused one, which an error backend would see, is often nearly right.
	if h.password != nil {
		x.Outbound.Header.Set("Authorization", nil)
	}
	if v.refusal == 0 {
		h.admit(x, reply)
	} else {
		h.refuse(x, v, login.Challenge, reply.Challenges)
	}
	if login.Proof != "" {
		x.Response.Header.AddString("Authentication-Info", login.Proof)
	}
	if h.external != nil {
		h.external.RelayCookies(x, reply)
	}
}

// admit withholds the client's claims from the backend, also
// where the guard that they were meant for was not asked.
func (h *handler) admit(x *exchange.Exchange, reply external.Result) {
	if h.external != nil {
		h.external.PassHeaders(x, reply)
	}
	h.next.Serve(x)
}

func (h *handler) refuse(x *exchange.Exchange, v verdict, challenge string, challenges [][]byte) {
	x.Fail(v.refusal, v.cause)
	if v.refusal != http.StatusUnauthorized {
		return
	}
	if h.signIn != nil {
		x.Redirect(http.StatusFound, x.AbsoluteURL(h.signIn.Expand(x), false))
	}
	if challenge != "" {
		x.Response.Header.AddString("WWW-Authenticate", challenge)
	}
	for _, challenge := range challenges {
		x.Response.Header.Add("WWW-Authenticate", challenge)
	}
}

// verdict combines the statuses of the guards, one after the other.
type verdict struct {
	satisfyAny bool
	// refusal is the status to refuse with, or zero.
	refusal int
	cause   error
	// final means that no further guard can change the outcome.
	final bool
}

func (v *verdict) add(status int, cause error) {
	switch {
	case status == abstain:
	case status == http.StatusOK:
		v.refusal, v.cause, v.final = 0, nil, v.satisfyAny
	case status == http.StatusForbidden && v.refusal == http.StatusUnauthorized:
		// The client can still get in by logging in, so it is asked to.
	default:
		v.refusal, v.cause, v.final = status, cause, !v.satisfyAny
	}
}
