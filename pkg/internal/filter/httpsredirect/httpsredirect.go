// Package httpsredirect sends plain HTTP requests to HTTPS.
package httpsredirect

import (
	"bytes"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config says when and how.
type Config struct {
	Status int `json:"status"`
	// Always also redirects a host that has no certificate assigned.
	Always bool `json:"always,omitempty"`
	// KeepSlash keeps a slash at the very end of the target, which is otherwise cut.
	KeepSlash bool `json:"keepSlash,omitempty"`
	// Port, if set, is named in the location.
	Port uint16 `json:"port,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "httpsredirect" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if string(x.Client.Scheme) == "http" && (c.Always || env.Certified(x.Request.Host)) {
			x.Redirect(c.Status, x.Build(func(dst []byte) []byte { return c.appendLocation(dst, x) }))
			return
		}
		next.Serve(x)
	}), nil
}

func (c Config) appendLocation(dst []byte, x *exchange.Exchange) []byte {
	dst = append(append(dst, "https://"...), exchange.WithoutPort(x.Client.Host)...)
	if c.Port != 0 {
		dst = strconv.AppendUint(append(dst, ':'), uint64(c.Port), 10)
	}
	if c.KeepSlash {
		return append(dst, x.Request.Target...)
	}
	return append(dst, bytes.TrimSuffix(x.Request.Target, []byte{'/'})...)
}
