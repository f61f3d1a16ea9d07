package cache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// backgroundTimeout bounds a renewal for which no client waits.
const backgroundTimeout = 2 * time.Minute

// outcome is a value of $upstream_cache_status.
type outcome string

const (
	hit         outcome = "HIT"
	miss        outcome = "MISS"
	bypass      outcome = "BYPASS"
	expired     outcome = "EXPIRED"
	stale       outcome = "STALE"
	updating    outcome = "UPDATING"
	revalidated outcome = "REVALIDATED"
)

func (o outcome) note(x *exchange.Exchange) { x.Vars.Set("upstream_cache_status", []byte(o)) }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if env.DryRun() {
		return next, nil
	}
	shared, err := filter.Shared(env, c.Zone, func() (*store, error) { return newStore(c.Zone), nil })
	return &handler{
		Config: c, store: shared, next: next,
		key: vars.Compile(c.Key), bypass: compileAll(c.Bypass), noStore: compileAll(c.NoStore),
	}, err
}

type handler struct {
	Config
	store           *store
	key             vars.Text
	bypass, noStore conditions
	next            exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	method := x.Request.Method
	cacheable := method == http.MethodGet || method == http.MethodHead || h.Post && method == http.MethodPost
	if !cacheable || x.Request.Header.Has("Upgrade") {
		h.next.Serve(x)
		return
	}
	f := fetch{handler: h, x: x, primary: sha256.Sum256(fmt.Appendf(nil, "%q%s", x.Route.Namespace, h.key.Expand(x)))}
	if h.bypass.any(x) {
		f.run(bypass)
		return
	}
	found := h.find(x, f.primary)
	if found.entry == nil && found.uses < h.MinUses {
		miss.note(x)
		h.next.Serve(x)
		return
	}
	if found.entry == nil && h.LockTimeout > 0 {
		// Even the one who gets the claim looks again: the last may have just ended.
		f.release = h.claimOrWait(x, found.key)
		found = h.find(x, f.primary)
	}
	if found.entry == nil {
		f.run(miss)
		return
	}
	if f.release != nil {
		f.release()
	}
	if f.old, f.release = found.entry, nil; f.old.expiredFor() >= 0 {
		h.renew(&f, found.key)
		return
	}
	hit.note(x)
	found.entry.serve(x)
}

// find returns the slot of the request's variant, and counts the use.
func (h *handler) find(x *exchange.Exchange, primary key) slot {
	count := func(s *slot) { s.uses++ }
	found := h.store.update(primary, count)
	if len(found.vary) > 0 {
		found = h.store.update(variant(primary, found.vary, x), count)
	}
	return found
}

// variant goes by the headers that the backend gets, since a filter may have
// set the very one that tells users apart.
func variant(primary key, vary []string, x *exchange.Exchange) key {
	text := primary[:]
	for _, name := range vary {
		header := &x.Request.Header
		if x.Outbound.Header.Has(name) {
			header = &x.Outbound.Header
		}
		text = fmt.Appendf(text, "%q%q", name, header.Joined(name))
	}
	return sha256.Sum256(text)
}

// claimOrWait returns nil once it has waited for the request that has the claim.
func (h *handler) claimOrWait(x *exchange.Exchange, k key) (release func()) {
	release, done := h.store.claim(k)
	if release == nil {
		select {
		case <-done:
		case <-time.After(h.LockTimeout):
		case <-x.Context().Done():
		}
	}
	return release
}

// renew deals with a request whose entry has expired.
func (h *handler) renew(f *fetch, k key) {
	if !h.Stale.Updating && f.old.expiredFor() >= f.old.whileUpdating {
		f.run(expired)
		return
	}
	f.release, _ = h.store.claim(k)
	switch {
	case f.release == nil:
		updating.note(f.x)
	case h.Stale.Background && f.x.Request.Body == nil:
		f.inBackground()
		stale.note(f.x)
	default:
		f.run(expired)
		return
	}
	f.old.serve(f.x)
}

func (f fetch) inBackground() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.x.Context()), backgroundTimeout)
	from, fork := &f.x.Outbound, f.x.Fork(ctx)
	fork.Outbound.Header.CopyFrom(&from.Header)
	fork.Outbound.Host, fork.Outbound.Target, fork.Outbound.Backend = fork.Keep(from.Host), fork.Keep(from.Target), from.Backend
	fork.Request.Method = http.MethodHead // The body is then read for the cache alone.
	f.x = fork
	go func() {
		defer cancel()
		defer fork.Release()
		f.run(expired)
	}()
}

type conditions []vars.Text

func compileAll(templates []model.Template) conditions {
	var compiled conditions
	for _, template := range templates {
		compiled = append(compiled, vars.Compile(template))
	}
	return compiled
}

func (c conditions) any(x *exchange.Exchange) bool {
	return slices.ContainsFunc(c, func(condition vars.Text) bool { return headeredit.Truthy(condition.Expand(x)) })
}
