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
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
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
	return &handler{origins: c.Origins, anyOrigin: slices.Contains(c.Origins, AnyOrigin), headers: c.headers(), next: next}, nil
}

// allowedOrigin is a variable that no template can name. It holds what the filter allowed, if anything.
const allowedOrigin = "cors.origin"

// Edits set the filter's headers again, for a route whose later edits must not override them.
func (c Config) Edits() []headeredit.Edit {
	origin := model.Template{{Variable: allowedOrigin}}
	edits := []headeredit.Edit{{Op: headeredit.Set, Name: "Access-Control-Allow-Origin", Value: origin, When: origin}}
	for _, h := range c.headers() {
		edits = append(edits, headeredit.Edit{Op: headeredit.Set, Name: h.name, Value: model.Literal(h.value), When: origin})
	}
	return edits
}

func (c Config) headers() (headers []header) {
	add := func(name, value string) {
		if value != "" {
			headers = append(headers, header{name, value})
		}
	}
	if c.Credentials {
		add("Access-Control-Allow-Credentials", "true")
	}
	add("Access-Control-Allow-Methods", c.Methods)
	add("Access-Control-Allow-Headers", c.Headers)
	add("Access-Control-Expose-Headers", c.Expose)
	add("Access-Control-Max-Age", strconv.Itoa(c.MaxAge))
	return headers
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
			x.Vars.Set(allowedOrigin, nil) // An earlier route of this request may have allowed it.
			return
		}
	}
	if x.Request.Method == http.MethodOptions {
		x.Respond(http.StatusNoContent, "", nil)
	} else {
		h.next.Serve(x)
	}
	if x.Rerouted() {
		return
	}
	x.Vars.Set(allowedOrigin, origin)
	x.Response.Header.Set("Access-Control-Allow-Origin", origin)
	for _, header := range h.headers {
		x.Response.Header.SetString(header.name, header.value)
	}
}

func matches(allowed string, origin []byte) bool { return fits(allowed, origin, outsideLabel) }

// fits lets a star stand for any text that has no excluded character.
func fits(allowed string, origin []byte, excluded func(rune) bool) bool {
	before, after, wildcard := strings.Cut(allowed, "*")
	if !wildcard {
		return exchange.EqualFold(allowed, origin)
	}
	end := len(origin) - len(after)
	return len(before) < end && exchange.HasPrefixFold(origin, before) && exchange.EqualFold(origin[end:], after) &&
		!bytes.ContainsFunc(origin[len(before):end], excluded)
}

func outsideLabel(r rune) bool {
	return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
