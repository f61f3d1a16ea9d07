// Package limitrate caps the speed at which a response is sent.
package limitrate

import (
	"context"
	"io"
	"strconv"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Variable, if set to a number of bytes a second, replaces the configured rate.
const Variable = "limit_rate"

// slicesPerSecond is how finely the body is cut, so that it flows evenly.
const slicesPerSecond = 10

// Config caps each response by itself. As in nginx, a backend's response is
// capped only if it is buffered.
type Config struct {
	// BytesPerSecond is zero for no cap.
	BytesPerSecond int64 `json:"bytesPerSecond,omitempty"`
	// After is the number of bytes that go at full speed first.
	After int64 `json:"after,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "limitrate" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		next.Serve(x)
		r, limit := &x.Response, c
		if override := x.Variable(Variable); len(override) > 0 {
			if rate, err := strconv.ParseInt(string(override), 10, 64); err == nil {
				limit.BytesPerSecond = rate
			}
		}
		if limit.BytesPerSecond > 0 && r.Body != nil && (r.Buffered || !r.FromBackend) {
			r.Body = &pacedBody{Config: limit, ctx: x.Context(), source: r.Body}
		}
	}), nil
}

type pacedBody struct {
	Config
	ctx    context.Context
	source io.Reader
	start  time.Time
	sent   int64
}

func (b *pacedBody) Read(p []byte) (int, error) {
	if b.start.IsZero() {
		b.start = time.Now()
	}
	due := b.start.Add(time.Duration(float64(b.sent-b.After) / float64(b.BytesPerSecond) * float64(time.Second)))
	if wait := time.Until(due); wait > 0 {
		select {
		case <-time.After(wait):
		case <-b.ctx.Done():
			return 0, b.ctx.Err()
		}
	}
	allowed := max(b.After-b.sent, b.BytesPerSecond/slicesPerSecond, 1)
	n, err := b.source.Read(p[:min(int64(len(p)), allowed)])
	b.sent += int64(n)
	return n, err
}
