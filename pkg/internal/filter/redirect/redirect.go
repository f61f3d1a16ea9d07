// Package redirect answers every request with a redirect.
package redirect

import (
	"bytes"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config says where to.
type Config struct {
	Status   int            `json:"status"`
	Location model.Template `json:"location"`
	// KeepQuery appends the request's query.
	KeepQuery bool `json:"keepQuery,omitempty"`
	// A location that is a path gets the request's scheme and host, unless
	// Relative is set, and the listener's port too if WithPort is.
	Relative bool `json:"relative,omitempty"`
	WithPort bool `json:"withPort,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "redirect" }

// Build implements filter.Config.
func (c Config) Build(filter.Env, exchange.Handler) (exchange.Handler, error) {
	target := vars.CompileURL(c.Location)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		location := target.Expand(x)
		if query := x.Request.Query; c.KeepQuery && len(query) > 0 {
			separator := byte('?')
			if bytes.IndexByte(location, '?') >= 0 {
				separator = '&'
			}
			location = x.Build(func(dst []byte) []byte { return append(append(append(dst, location...), separator), query...) })
		}
		if !c.Relative {
			location = x.AbsoluteURL(location, c.WithPort)
		}
		x.Redirect(c.Status, location)
	}), nil
}
