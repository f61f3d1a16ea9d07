// Package urlchange replaces parts of a request's URL: for the backend, or in a
// redirect.
package urlchange

import (
	"bytes"
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Path says what becomes of the path.
type Path struct {
	// Prefix is the whole segments that the route matched, and that are
	// replaced. Nil replaces the whole path.
	Prefix *string `json:"prefix,omitempty"`
	// Value is as it stands in a URL.
	Value string `json:"value,omitempty"`
}

// appendTarget appends the request's target, changed as p says if it is not nil.
func (p *Path) appendTarget(dst []byte, x *exchange.Exchange) []byte {
	if p == nil {
		return x.AppendOutboundTarget(dst)
	}
	path := []byte(p.Value)
	if p.Prefix != nil {
		path = append(bytes.TrimRight(path, "/"), remainder(&x.Request, strings.TrimRight(*p.Prefix, "/"))...)
	}
	if len(path) == 0 || path[0] != '/' {
		dst = append(dst, '/')
	}
	if dst = append(dst, path...); len(x.Request.Query) > 0 {
		dst = append(append(dst, '?'), x.Request.Query...)
	}
	return dst
}

// remainder returns the path past a prefix. It keeps the client's spelling, and
// so an encoded slash, where that means just what the router read.
func remainder(request *exchange.Request, prefix string) []byte {
	rest := bytes.TrimPrefix(request.Path, []byte(prefix))
	sent, _, _ := bytes.Cut(request.Target, []byte{'?'})
	if raw, found := bytes.CutPrefix(sent, []byte(prefix+"/")); found {
		if decoded, err := url.PathUnescape(string(raw)); err == nil && "/"+decoded == string(rest) {
			return sent[len(prefix):]
		}
	}
	return exchange.AppendEscapedPath(nil, rest)
}

// Rewrite changes the request that the backend gets. What is not set stays.
type Rewrite struct {
	Host string `json:"host,omitempty"`
	Path *Path  `json:"path,omitempty"`
}

// Kind implements filter.Config.
func (Rewrite) Kind() string { return "urlrewrite" }

// Build implements filter.Config.
func (r Rewrite) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	host := []byte(r.Host)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if len(host) > 0 {
			x.Outbound.Host = host
		}
		if r.Path != nil {
			x.Outbound.Target = x.Build(func(dst []byte) []byte { return r.Path.appendTarget(dst, x) })
		}
		next.Serve(x)
	}), nil
}

// Redirect answers with the request's URL, changed. What is not set stays.
type Redirect struct {
	Status int    `json:"status"`
	Scheme string `json:"scheme,omitempty"`
	Host   string `json:"host,omitempty"`
	// Port is left out if it is zero, or the usual one of the scheme.
	Port uint16 `json:"port,omitempty"`
	Path *Path  `json:"path,omitempty"`
}

// Kind implements filter.Config.
func (Redirect) Kind() string { return "urlredirect" }

// Build implements filter.Config.
func (r Redirect) Build(filter.Env, exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		scheme := r.Scheme
		if scheme == "" && exchange.EqualFold(x.Client.Scheme, "https") {
			scheme = "https"
		}
		scheme = cmp.Or(scheme, "http")
		location := []byte(scheme + "://" + cmp.Or(r.Host, string(x.Request.Host)))
		if usual := r.Port == 80 && scheme == "http" || r.Port == 443 && scheme == "https"; r.Port != 0 && !usual {
			location = strconv.AppendUint(append(location, ':'), uint64(r.Port), 10)
		}
		x.Redirect(r.Status, r.Path.appendTarget(location, x))
	}), nil
}
