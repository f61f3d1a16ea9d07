// Package blocklist refuses requests by the value of a header, with 403.
package blocklist

import (
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// Config lists what is refused. An absent header counts as empty.
type Config struct {
	Header string `json:"header"`
	// Values are compared whole, without regard to case.
	Values   []string        `json:"values,omitempty"`
	Patterns []model.Pattern `json:"patterns,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "blocklist" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	patterns := make([]*pattern.Pattern, len(c.Patterns))
	for i, source := range c.Patterns {
		var err error
		if patterns[i], err = pattern.Compile(source); err != nil {
			return nil, err
		}
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		value := x.Request.Header.Joined(c.Header)
		if slices.ContainsFunc(c.Values, func(blocked string) bool { return exchange.EqualFold(value, blocked) }) {
			x.Refuse(http.StatusForbidden)
			return
		}
		for _, p := range patterns {
			if blocked, err := p.Match(value); blocked || err != nil {
				x.Fail(http.StatusForbidden, err)
				return
			}
		}
		next.Serve(x)
	}), nil
}
