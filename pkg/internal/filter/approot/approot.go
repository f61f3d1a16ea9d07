// Package approot sends a request for / to where the application starts.
package approot

import (
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config names the path.
type Config struct {
	Path model.Template `json:"path"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "approot" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	path := vars.CompileURL(c.Path)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if string(x.Request.Path) != "/" {
			next.Serve(x)
			return
		}
		scheme := "http://"
		if x.Conn.TLS != nil || exchange.EqualFold(x.Client.Scheme, "https") {
			scheme = "https://"
		}
		x.Redirect(http.StatusFound, x.Build(func(dst []byte) []byte {
			return path.Append(append(append(dst, scheme...), x.Request.Authority...), x)
		}))
	}), nil
}
