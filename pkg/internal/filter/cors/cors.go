// Package cors lets the scripts of chosen origins read a route's responses, and
// answers their preflight requests.
package cors

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// AnyOrigin allows every request, even one that names no origin.
const AnyOrigin = "*"

// Config is what an allowed origin is told. Other origins are served as if the
// filter were not there.
type Config struct {
	// Origins are compared whole, in any letter case. A star within one stands
	// for one DNS label.
	Origins []string `json:"origins,omitempty"`
	// Methods, Headers and Expose are sent as they are, unless empty.
	Methods     string `json:"methods,omitempty"`
	Headers     string `json:"headers,omitempty"`
	Expose      string `json:"expose,omitempty"`
	Credentials bool   `json:"credentials,omitempty"`
	// MaxAge is in seconds. Browsers take -1 for "do not cache".
	MaxAge int `json:"maxAge"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "cors" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &handler{origins: c.Origins, anyOrigin: slices.Contains(c.Origins, AnyOrigin), next: next}
	add := func(name, value string) {
		if value != "" {
			h.headers = append(h.headers, header{name, value})
		}
	}
	if c.Credentials {
		add("Access-Control-Allow-Credentials", "true")
	}
	add("Access-Control-Allow-Methods", c.Methods)
	add("Access-Control-Allow-Headers", c.Headers)
	add("Access-Control-Expose-Headers", c.Expose)
	add("Access-Control-Max-Age", strconv.Itoa(c.MaxAge))
	return h, nil
}

type header struct{ name, value string }

type handler struct {
	origins   []string
	anyOrigin bool
	headers   []header
	next      exchange.Handler
}

var star = []byte(AnyOrigin)

func (h *handler) Serve(x *exchange.Exchange) {
	origin := star
	if !h.anyOrigin {
		origin = x.Request.Header.Joined("Origin")
		if !slices.ContainsFunc(h.origins, func(allowed string) bool { return matches(allowed, origin) }) {
			h.next.Serve(x)
			return
		}
	}
	if x.Request.Method == http.MethodOptions {
		x.Respond(http.StatusNoContent, "", nil)
	} else {
		h.next.Serve(x)
	}
	x.Response.Header.Set("Access-Control-Allow-Origin", origin)
	for _, header := range h.headers {
		x.Response.Header.SetString(header.name, header.value)
	}
}

func matches(allowed string, origin []byte) bool {
	before, after, wildcard := strings.Cut(allowed, "*")
	if !wildcard {
		return exchange.EqualFold(allowed, origin)
	}
	end := len(origin) - len(after)
	return len(before) < end && exchange.HasPrefixFold(origin, before) && exchange.EqualFold(origin[end:], after) &&
		!bytes.ContainsFunc(origin[len(before):end], outsideLabel)
}

func outsideLabel(r rune) bool {
	return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
