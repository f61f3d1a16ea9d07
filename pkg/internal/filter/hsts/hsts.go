// Package hsts tells browsers to keep to HTTPS.
package hsts

import (
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

const header = "Strict-Transport-Security"

// Config gives the header's value, which replaces the backend's on every response over TLS.
type Config struct {
	Value string `json:"value"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "hsts" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		next.Serve(x)
		if x.Conn.TLS != nil {
			x.Response.Header.SetString(header, c.Value)
		}
	}), nil
}
