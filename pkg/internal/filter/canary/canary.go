// Package canary sends some of a route's requests to another of its backends.
package canary

import (
	"bytes"
	"math/rand/v2"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config lists the tests in their order. The first to decide wins.
type Config struct {
	// Backend is the canary. It gets nothing while it has no endpoints.
	Backend string `json:"backend"`
	// A client stays on the side whose tag ends the value of its AffinityCookie.
	AffinityCookie string `json:"affinityCookie,omitempty"`
	MainTag        string `json:"mainTag,omitempty"`
	CanaryTag      string `json:"canaryTag,omitempty"`
	// Header is the variable of a request header. "always" and "never" decide,
	// unless HeaderValue or else HeaderPattern says what picks the canary.
	Header        string         `json:"header,omitempty"`
	HeaderValue   string         `json:"headerValue,omitempty"`
	HeaderPattern *model.Pattern `json:"headerPattern,omitempty"`
	// HeaderPicksMain lets any value decide for the main backend, as a broken pattern does.
	HeaderPicksMain bool `json:"headerPicksMain,omitempty"`
	// Cookie is the name of one whose "always" and "never" decide.
	Cookie string `json:"cookie,omitempty"`
	// Weight out of Total is the canary's share of the rest.
	Weight int `json:"weight,omitempty"`
	Total  int `json:"total,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "canary" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &handler{Config: c, backend: env.Backend(c.Backend), next: next}
	if c.Header != "" {
		h.header = vars.Compile(model.Template{{Variable: c.Header}})
	}
	if c.HeaderPattern != nil {
		var err error
		if h.pattern, err = pattern.Compile(*c.HeaderPattern); err != nil {
			return nil, err
		}
	}
	return h, nil
}

type handler struct {
	Config
	backend filter.Backend
	header  vars.Text
	pattern *pattern.Pattern
	next    exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	if h.backend.Available() && h.picksCanary(x) {
		x.Outbound.Backend = h.Backend
	}
	h.next.Serve(x)
}

func (h *handler) picksCanary(x *exchange.Exchange) bool {
	if h.AffinityCookie != "" {
		value, _ := x.Request.Cookie(h.AffinityCookie)
		if _, tag, _ := bytes.Cut(value, []byte{'|'}); len(tag) > 0 && (string(tag) == h.MainTag || string(tag) == h.CanaryTag) {
			return string(tag) != h.MainTag
		}
	}
	if canary, decided := h.byHeader(h.header.Expand(x)); decided {
		return canary
	}
	if h.Cookie != "" {
		value, _ := x.Request.Cookie(h.Cookie)
		if canary, decided := byWord(value); decided {
			return canary
		}
	}
	return h.Total > 0 && rand.IntN(h.Total) < h.Weight //nolint:gosec // A share of traffic is no secret.
}

func (h *handler) byHeader(value []byte) (canary, decided bool) {
	switch {
	case len(value) == 0:
		return false, false
	case h.HeaderPicksMain:
		return false, true
	case h.HeaderValue != "":
		return true, string(value) == h.HeaderValue
	case h.pattern != nil:
		matched, err := h.pattern.Match(value)
		return matched, matched || err != nil
	}
	return byWord(value)
}

func byWord(value []byte) (canary, decided bool) {
	return string(value) == "always", string(value) == "always" || string(value) == "never"
}
