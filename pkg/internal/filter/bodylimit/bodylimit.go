// Package bodylimit refuses request bodies over a size, with 413.
package bodylimit

import (
	"io"
	"net/http"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config gives the largest size that passes.
type Config struct {
	MaxBytes int64 `json:"maxBytes"`
	// OnlyHTTP1 exempts the streams of later versions.
	OnlyHTTP1 bool `json:"onlyHTTP1,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "bodylimit" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		request := &x.Request
		if c.OnlyHTTP1 && !strings.HasPrefix(request.Proto, "HTTP/1.") {
			next.Serve(x)
			return
		}
		if request.ContentLength > c.MaxBytes {
			request.DropBody()
			x.Fail(http.StatusRequestEntityTooLarge, exchange.ErrBodyTooLarge)
			return
		}
		if request.Body != nil && request.ContentLength < 0 {
			request.Body = &limitedBody{body: request.Body, left: c.MaxBytes}
		}
		next.Serve(x)
	}), nil
}

// limitedBody fails a body of unknown length at the read that passes the limit.
type limitedBody struct {
	body io.Reader
	left int64
}

func (b *limitedBody) Read(p []byte) (int, error) {
	if b.left < 0 {
		return 0, exchange.ErrBodyTooLarge
	}
	n, err := b.body.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, exchange.ErrBodyTooLarge
	}
	return n, err
}
