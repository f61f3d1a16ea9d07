// Package mirror sends a copy of each request elsewhere, and discards the
// answer. The client never waits for the copy.
package mirror

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/spool"
	"lintel.dev/lintel/pkg/internal/vars"
)

const (
	// copyTimeout bounds a whole copy, from connecting to the end of its answer.
	copyTimeout = 2 * time.Minute
	// maxDiscarded is how much of an answer is read so that its connection can
	// be used again. A longer one costs the connection instead.
	maxDiscarded = 1 << 20
)

// Config says where the copies go.
type Config struct {
	// Target is a URL. If it has no path, the request's own path and query are sent.
	Target model.Template `json:"target,omitempty"`
	// Backend, if set, gets the copies by Transport, in place of Target.
	Backend   string          `json:"backend,omitempty"`
	Transport model.Transport `json:"transport,omitzero"`
	// Share is the part of the requests that is copied, from 0 to 1; nil is all.
	Share *float64 `json:"share,omitempty"`
	// KeepQuery appends the request's query to Target.
	KeepQuery bool `json:"keepQuery,omitempty"`
	// Host is the copy's Host header; empty is the target's host without its port.
	Host model.Template `json:"host,omitempty"`
	// SkipBody leaves the body out. Otherwise it is read in full first.
	SkipBody bool `json:"skipBody,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "mirror" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	send, err := env.Direct(model.Transport{}, filter.Tenant)
	if c.Backend != "" {
		c.Target = model.Literal(c.Backend) // names the copies in logs and metrics
		send, err = env.Forward(c.Backend, c.Transport)
	}
	if err != nil || env.DryRun() {
		return next, err
	}
	copies, err := sharedFlight(env, c.Target)
	if err != nil {
		return nil, err
	}
	return &handler{
		Config: c, target: vars.Compile(c.Target), host: vars.Compile(c.Host),
		send: send, copies: copies, logger: env.Logger(), next: next,
	}, nil
}

type handler struct {
	Config
	target, host vars.Text
	send, next   exchange.Handler
	copies       *flight
	logger       *zap.Logger
}

func (h *handler) Serve(x *exchange.Exchange) {
	if h.Share != nil && rand.Float64() >= *h.Share { //nolint:gosec // a sample; no secret
		h.next.Serve(x)
		return
	}
	if !h.SkipBody {
		if err := x.CollectBody(spool.BlockSize); err != nil {
			x.RefuseBody(err)
			return
		}
	}
	if h.copies.board() {
		ctx, cancel := context.WithTimeout(h.copies.ctx, copyTimeout)
		fork := x.Fork(ctx)
		if !h.SkipBody && x.Request.Body != nil {
			x.ShareBody(fork)
		}
		if h.Backend != "" {
			fork.Outbound.Host, fork.Outbound.Target = fork.Keep(x.Outbound.Host), fork.Keep(x.Outbound.Target)
		}
		url, host := h.target.Append(nil, x), h.host.Append(nil, x)
		go func() {
			defer cancel()
			defer fork.Release()
			h.copies.land(h.deliver(fork, url, host))
		}()
	}
	h.next.Serve(x)
}

// deliver reports whether the target answered.
func (h *handler) deliver(fork *exchange.Exchange, url, host []byte) bool {
	if fork.Err = h.aim(fork, url, host); fork.Err == nil {
		out := &fork.Outbound
		out.Header.Add("Upgrade", nil)
		out.Header.Add("Proxy", nil)
		h.send.Serve(fork)
	}
	if !fork.Response.FromBackend {
		h.logger.Debug("A mirrored request failed", zap.Stringer("target", h.Target), zap.Error(fork.Err))
		return false
	}
	if body := fork.Response.Body; body != nil {
		_, _ = io.CopyN(io.Discard, body, maxDiscarded)
	}
	return true
}

func (h *handler) aim(fork *exchange.Exchange, url, host []byte) error {
	if h.Backend != "" {
		return nil
	}
	if h.KeepQuery && len(fork.Request.Query) > 0 {
		url = slices.Concat(url, []byte{'?'}, fork.Request.Query)
	}
	out := &fork.Outbound
	err := out.SetURL(url)
	if out.Host = exchange.WithoutPort(out.Host); len(host) > 0 {
		out.Host = host
	}
	return err
}
