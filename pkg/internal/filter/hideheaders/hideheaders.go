// Package hideheaders keeps some of a backend's response headers from the
// client. Fields of the same names that the proxy adds are not affected.
package hideheaders

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config lists the names to hide.
type Config struct {
	Names []string `json:"names"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "hideheaders" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		next.Serve(x)
		x.Response.Header.DelFunc(func(field exchange.Field) bool {
			return slices.ContainsFunc(c.Names, field.Is) && x.Upstream.Gave(field)
		})
	}), nil
}
