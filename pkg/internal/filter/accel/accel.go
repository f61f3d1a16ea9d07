// Package accel acts on the response headers that a backend addresses to the
// proxy, and keeps them from the client.
package accel

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/limitrate"
)

const (
	redirectHeader  = "X-Accel-Redirect"
	limitRateHeader = "X-Accel-Limit-Rate"
	charsetHeader   = "X-Accel-Charset"
)

// Config lists exceptions, by header name.
type Config struct {
	// Pass lets these reach the client after all.
	Pass []string `json:"pass,omitempty"`
	// Ignore keeps the proxy from obeying these.
	Ignore []string `json:"ignore,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "accel" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	hidden := func(field exchange.Field) bool { return forProxy(field) && !slices.ContainsFunc(c.Pass, field.Is) }
	return &handler{ignore: c.Ignore, hidden: hidden, next: next}, nil
}

type handler struct {
	ignore []string
	hidden func(exchange.Field) bool
	next   exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	h.next.Serve(x)
	if x.Response.FromBackend && slices.ContainsFunc(x.Response.Header.Fields(), forProxy) {
		h.obey(x)
		x.Response.Header.DelFunc(h.hidden)
	}
	if x.Internal && !x.Rerouted() {
		restore(x)
	}
}

func forProxy(field exchange.Field) bool {
	return field.Is("Server") || field.Is("X-Pad") || exchange.HasPrefixFold(field.Name, "X-Accel-")
}

// order returns the value of a header that is to be obeyed.
func (h *handler) order(x *exchange.Exchange, name string) []byte {
	if slices.ContainsFunc(h.ignore, func(ignored string) bool { return exchange.EqualFold(ignored, name) }) {
		return nil
	}
	return x.Response.Header.Get(name)
}

func (h *handler) obey(x *exchange.Exchange) {
	if rate := h.order(x, limitRateHeader); exchange.EqualFold(rate, "off") {
		x.Vars.Set(limitrate.Variable, []byte("0"))
	} else if len(rate) > 0 {
		x.Vars.Set(limitrate.Variable, x.Keep(rate))
	}
	if charset := h.order(x, charsetHeader); len(charset) > 0 {
		header := &x.Response.Header
		if contentType := header.Get("Content-Type"); len(contentType) > 0 && !bytes.Contains(bytes.ToLower(contentType), []byte("charset=")) {
			header.Set("Content-Type", slices.Concat(contentType, []byte("; charset="), charset))
		}
	}
	if target := h.order(x, redirectHeader); len(target) > 0 {
		redirect(x, x.Keep(target))
	}
}

// redirect has the host serve another of its paths, or a named route. The host
// bounds how often that may happen.
func redirect(x *exchange.Exchange, target []byte) {
	if target[0] == '@' {
		if !x.Request.RewindBody() {
			x.Request.DropBody()
		}
		carry(x)
		x.RerouteTo(string(target))
		return
	}
	path, _, _ := bytes.Cut(target, []byte{'?'})
	path, _, _ = bytes.Cut(path, []byte{'#'})
	if climbs(path) || x.SetURI(target) != nil {
		x.Fail(http.StatusNotFound, fmt.Errorf("the backend's %s, %q, is not a plain path", redirectHeader, target))
		return
	}
	if x.Request.Method != http.MethodHead {
		x.Request.Method = http.MethodGet
	}
	x.Request.DropBody()
	carry(x)
	x.Reroute()
}

// climbs reports whether a path has a ".." segment, encoded or not. Backends
// build these paths from file names, which must not lead out of their folder.
func climbs(path []byte) bool {
	path = bytes.ToLower(path)
	path = bytes.ReplaceAll(bytes.ReplaceAll(path, []byte("%2e"), []byte{'.'}), []byte("%2f"), []byte{'/'})
	return bytes.Contains(append(path, '/'), []byte("/../"))
}
