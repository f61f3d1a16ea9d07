// Package proxyredirect rewrites the URLs and cookie scopes in a backend's
// response, for a backend that does not know under which name it is reached.
package proxyredirect

import (
	"bytes"
	"errors"
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config lists the rules. In each list, the first that matches is used.
type Config struct {
	// Redirects replace the start of the URL in Location and Refresh.
	Redirects []Rule `json:"redirects,omitempty"`
	// A Location that comes out as a path is made a full URL unless Relative is
	// set. WithPort puts the listener's port in that URL.
	Relative bool `json:"relative,omitempty"`
	WithPort bool `json:"withPort,omitempty"`

	// CookieDomains replace a whole Domain, whatever its case and leading dot.
	CookieDomains []Rule `json:"cookieDomains,omitempty"`
	// CookiePaths replace the start of a Path.
	CookiePaths []Rule        `json:"cookiePaths,omitempty"`
	CookieFlags []CookieFlags `json:"cookieFlags,omitempty"`
}

// Empty reports whether the filter would do nothing.
func (c Config) Empty() bool {
	return len(c.Redirects)+len(c.CookieDomains)+len(c.CookiePaths)+len(c.CookieFlags) == 0
}

// Kind implements filter.Config.
func (Config) Kind() string { return "proxyredirect" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	redirects, redirectsErr := compileRules(c.Redirects, replacePrefix)
	domains, domainsErr := compileRules(c.CookieDomains, replaceDomain)
	paths, pathsErr := compileRules(c.CookiePaths, replacePrefix)
	flags, flagsErr := compileFlags(c.CookieFlags)
	if err := errors.Join(redirectsErr, domainsErr, pathsErr, flagsErr); err != nil {
		return nil, err
	}
	return &handler{
		redirects: redirects, relative: c.Relative, withPort: c.WithPort,
		cookies: cookieRules{domains: domains, paths: paths, flags: flags}, next: next,
	}, nil
}

type handler struct {
	redirects          rules
	relative, withPort bool
	cookies            cookieRules
	next               exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	h.next.Serve(x)
	if !x.Response.FromBackend {
		return
	}
	fields := x.Response.Header.Fields()
	for i, field := range fields {
		var value []byte
		var err error
		switch {
		case field.Is("Location"):
			value, err = h.location(x, field.Value)
		case field.Is("Refresh"):
			value, err = h.refresh(x, field.Value)
		case field.Is("Set-Cookie") && x.Upstream.Gave(field):
			value, err = h.cookies.rewrite(x, field.Value)
		}
		if err == nil && !exchange.ValidValue(value) {
			err = errors.New("a rewritten response header holds a control character")
		}
		if err != nil {
			x.Fail(http.StatusInternalServerError, err)
			return
		}
		if value != nil {
			fields[i].Value = value
		}
	}
}

// location, like the other rewriting functions, returns nil for no change.
func (h *handler) location(x *exchange.Exchange, url []byte) ([]byte, error) {
	url, err := h.redirects.rewrite(x, url)
	if h.relative {
		return url, err
	}
	return x.AbsoluteURL(url, h.withPort), err
}

func (h *handler) refresh(x *exchange.Exchange, value []byte) ([]byte, error) {
	const marker = "url="
	for start := range value {
		if !exchange.HasPrefixFold(value[start:], marker) {
			continue
		}
		start += len(marker)
		url, err := h.redirects.rewrite(x, value[start:])
		if url == nil {
			return nil, err
		}
		return slices.Concat(value[:start], url), nil
	}
	return nil, nil
}

func replacePrefix(value, from, to []byte) []byte {
	if rest, found := bytes.CutPrefix(value, from); found {
		return append(append([]byte{}, to...), rest...)
	}
	return nil
}
