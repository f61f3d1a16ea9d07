package ratelimit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Quota is rates that all proxies may count together. None is delayed or has exemptions.
type Quota struct {
	Rates []Rate `json:"rates"`
	// Redis, if set, holds the buckets.
	Redis *Redis `json:"redis,omitempty"`
}

// Kind implements filter.Config.
func (Quota) Kind() string { return "quota" }

// ClaimQuota is a Quota whose keys hold claims, and which therefore runs after the logins.
type ClaimQuota struct{ Quota }

// Kind implements filter.Config.
func (ClaimQuota) Kind() string { return "claimquota" }

// Build implements filter.Config.
func (q Quota) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &quota{next: next}
	var err error
	if h.local, err = compileRates(q.Rates, env); err != nil || q.Redis == nil || env.DryRun() {
		return h, err
	}
	h.onFailure = q.Redis.OnFailure
	h.store, err = q.Redis.open(env)
	return h, err
}

type quota struct {
	local     rates
	store     *store
	onFailure FailureMode
	next      exchange.Handler
}

func (h *quota) Serve(x *exchange.Exchange) {
	var (
		refusedBy *rate
		err       error
	)
	if h.store != nil {
		refusedBy, err = h.countShared(x)
	}
	switch {
	case h.store == nil, err != nil && h.onFailure == CountLocally:
		_, refusedBy = h.local.count(x)
	case err != nil && h.onFailure != AdmitAll:
		x.Fail(http.StatusServiceUnavailable, fmt.Errorf("counting the request: %w", err))
		return
	}
	if refusedBy != nil {
		refusedBy.refuse(x, rateVariable)
		return
	}
	h.next.Serve(x)
}

func (h *quota) countShared(x *exchange.Exchange) (refusedBy *rate, err error) {
	buckets := make([]sharedBucket, len(h.local))
	for i, l := range h.local {
		// The key may be a credential, so Redis gets only its hash.
		who := sha256.Sum256(l.key.Expand(x))
		buckets[i] = sharedBucket{fmt.Sprintf("lintel:%s:%x", l.Zone, who[:16]), l.shape}
	}
	// A client that leaves must not look like a failure of Redis.
	full, err := h.store.take(context.WithoutCancel(x.Context()), buckets)
	if err != nil || full < 0 {
		return nil, err
	}
	return &h.local[full], nil
}
