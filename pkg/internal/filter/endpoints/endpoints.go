// Package endpoints answers 503 while a backend has no endpoints, before any
// limit is spent or any password is asked for.
package endpoints

import (
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config names the backend.
type Config struct {
	Backend string `json:"backend"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "endpoints" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	backend := env.Backend(c.Backend)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if !backend.Available() {
			x.Refuse(http.StatusServiceUnavailable)
			return
		}
		next.Serve(x)
	}), nil
}
