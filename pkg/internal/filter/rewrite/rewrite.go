// Package rewrite replaces the path that the backend gets. The request is not routed again.
package rewrite

import (
	"net/http"
	"slices"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config gives the new path, usually from the groups of the route's pattern.
type Config struct {
	// Path is decoded text, and is escaped on its way out.
	Path model.Template `json:"path"`
	// Query goes before the client's own, which DropQuery leaves out.
	Query     model.Template `json:"query,omitempty"`
	DropQuery bool           `json:"dropQuery,omitempty"`
	// Log writes each rewrite to the proxy's log.
	Log bool `json:"log,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "rewrite" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &handler{path: vars.Compile(c.Path), dropQuery: c.DropQuery, next: next}
	if len(c.Query) > 0 {
		h.query = new(vars.CompileURL(slices.Concat(model.Literal("?"), c.Query)))
	}
	if c.Log {
		h.log = env.Logger()
	}
	return h, nil
}

type handler struct {
	path      vars.Text
	query     *vars.Text
	dropQuery bool
	log       *zap.Logger
	next      exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	before, path, query := x.Request.Path, h.path.Expand(x), h.newQuery(x)
	if err := x.SetPath(path); err != nil {
		// Dot segments come from the client's path; a missing first slash is the target's fault.
		status := http.StatusBadRequest
		if len(path) == 0 || path[0] != '/' {
			status = http.StatusInternalServerError
		}
		x.Fail(status, err)
		return
	}
	x.SetQuery(query)
	if h.log != nil {
		h.log.Info("Rewrote a path", zap.String("host", x.HostName), zap.String("rule", x.Route.Path),
			zap.String("from", string(before)), zap.String("to", string(path)))
	}
	h.next.Serve(x)
}

func (h *handler) newQuery(x *exchange.Exchange) []byte {
	kept := x.Request.Query
	if h.dropQuery {
		kept = nil
	}
	if h.query == nil {
		return kept
	}
	query := x.Build(func(dst []byte) []byte {
		if dst = h.query.Append(dst, x); len(kept) > 0 {
			dst = append(append(dst, '&'), kept...)
		}
		return dst
	})
	return query[len("?"):]
}
