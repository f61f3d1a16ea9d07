// Package wwwredirect sends every request to the same target on another host name.
package wwwredirect

import (
	"bytes"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config names the other host.
type Config struct {
	Status int    `json:"status"`
	Host   string `json:"host"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "wwwredirect" }

// Build implements filter.Config.
func (c Config) Build(filter.Env, exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		x.Redirect(c.Status, x.Build(func(dst []byte) []byte { return c.appendLocation(dst, x) }))
	}), nil
}

func (c Config) appendLocation(dst []byte, x *exchange.Exchange) []byte {
	scheme, usualPort := "http://", "80"
	if exchange.EqualFold(x.Client.Scheme, "https") {
		scheme, usualPort = "https://", "443"
	}
	dst = append(append(dst, scheme...), c.Host...)
	// The port may come from a header, where anything but digits could name another host.
	if port := x.Client.Port; len(port) > 0 && string(port) != usualPort && len(bytes.Trim(port, "0123456789")) == 0 {
		dst = append(append(dst, ':'), port...)
	}
	return append(dst, bytes.TrimSuffix(x.Request.Target, []byte{'/'})...)
}
