// Package proxypass sends a request to a URL, in place of the route's backends.
package proxypass

import (
	"bytes"
	"errors"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config configures the filter.
type Config struct {
	// When, if set, is a variable without which the request passes by.
	When string `json:"when,omitempty"`
	// URL is absolute. If it has no path, the request's own target is sent.
	URL model.Template `json:"url"`
	// Prefix, if set, is the part of the request's path that the URL's path
	// replaces. Otherwise the URL's path is the whole target.
	Prefix string `json:"prefix,omitempty"`
	// Backend, if set, is dialled in place of the URL's host.
	Backend   string          `json:"backend,omitempty"`
	Transport model.Transport `json:"transport,omitzero"`
	NamedBy   filter.Author   `json:"byOperator,omitempty"`
	// KeepHost sends the Host that the route would, and not the URL's.
	KeepHost bool `json:"keepHost,omitempty"`
	// OnlyTarget takes nothing but the target from the URL, and lets the request go on to the route's backends.
	OnlyTarget bool `json:"onlyTarget,omitempty"`
}

var errLeavesPath = errors.New("the request's path would climb out of the path of proxy_pass")

// Kind implements filter.Config.
func (Config) Kind() string { return "proxypass" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if c.OnlyTarget {
		return c.retargeting(next), nil
	}
	send, err := c.sender(env)
	if err != nil {
		return nil, err
	}
	url := vars.Compile(c.URL)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if c.When != "" && len(x.Variable(c.When)) == 0 {
			next.Serve(x)
			return
		}
		host, target := x.Outbound.Host, x.Outbound.Target
		if err := x.Outbound.SetURL(url.Expand(x)); err != nil {
			x.Fail(http.StatusInternalServerError, err)
			return
		}
		if c.KeepHost {
			x.Outbound.Host = host
		}
		if x.Outbound.Target == nil {
			x.Outbound.Target = target
		}
		if err := c.replacePrefix(x); err != nil {
			x.Fail(http.StatusBadRequest, err)
			return
		}
		send.Serve(x)
	}), nil
}

func (c Config) retargeting(next exchange.Handler) exchange.Handler {
	url := vars.Compile(c.URL)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if c.When == "" || len(x.Variable(c.When)) > 0 {
			var aimed exchange.Outbound
			if err := aimed.SetURL(url.Expand(x)); err != nil {
				x.Fail(http.StatusInternalServerError, err)
				return
			}
			x.Outbound.Target = aimed.Target
		}
		next.Serve(x)
	})
}

func (c Config) sender(env filter.Env) (exchange.Handler, error) {
	if c.Backend != "" {
		return env.Forward(c.Backend, c.Transport)
	}
	return env.Direct(c.Transport, c.NamedBy)
}

func (c Config) replacePrefix(x *exchange.Exchange) error {
	if c.Prefix == "" {
		return nil
	}
	rest, inRoute := bytes.CutPrefix(x.Request.Path, []byte(c.Prefix))
	if !inRoute || len(x.Variable(script.LeftRoute)) > 0 {
		x.Outbound.Target = nil // A rewritten path is sent whole.
		return nil
	}
	// With /a for a prefix and /b/ for a path, /a../c would ask for /b/../c.
	if segment, _, _ := bytes.Cut(rest, []byte("/")); string(segment) == ".." {
		return errLeavesPath
	}
	x.Outbound.Target = x.Build(func(dst []byte) []byte {
		dst = exchange.AppendEscapedPath(append(dst, x.Outbound.Target...), rest)
		if len(x.Request.Query) > 0 {
			dst = append(append(dst, '?'), x.Request.Query...)
		}
		return dst
	})
	return nil
}
