package identity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"
)

const (
	// refreshEvery bounds how long a key is trusted after the cluster withdrew it.
	refreshEvery = 5 * time.Minute
	// retryEvery also bounds how often strangers' tokens can cause a fetch.
	retryEvery   = 2 * time.Second
	fetchTimeout = 5 * time.Second
)

// ErrNoKeys means that the signing keys have never been read, so that no token can be judged.
var ErrNoKeys = errors.New("the cluster's token signing keys have not been read yet")

// Keys caches the cluster's token signing keys. A failed fetch leaves the last ones in place.
type Keys struct {
	fetch    func(context.Context) ([]byte, error)
	set      atomic.Pointer[jose.JSONWebKeySet]
	onDemand *rate.Limiter
}

// NewKeys returns an empty cache. fetch returns the cluster's JSON Web Key Set.
func NewKeys(fetch func(context.Context) ([]byte, error)) *Keys {
	return &Keys{fetch: fetch, onDemand: rate.NewLimiter(rate.Every(retryEvery), 1)}
}

// Run keeps the keys fresh until ctx ends. It calls failed when fetches begin to fail.
func (k *Keys) Run(ctx context.Context, failed func(error)) {
	for wasFailing := false; ; {
		pause := refreshEvery
		err := k.refresh(ctx)
		if err != nil {
			pause = retryEvery
			if !wasFailing && ctx.Err() == nil {
				failed(err)
			}
		}
		wasFailing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// Ready returns ErrNoKeys until the first fetch has succeeded.
func (k *Keys) Ready() error {
	if k.set.Load() == nil {
		return ErrNoKeys
	}
	return nil
}

func (k *Keys) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	document, err := k.fetch(ctx)
	if err != nil {
		return err
	}
	var set jose.JSONWebKeySet
	if err := json.Unmarshal(document, &set); err != nil {
		return fmt.Errorf("decoding the key set: %w", err)
	}
	if len(set.Keys) == 0 {
		return errors.New("the key set is empty")
	}
	k.set.Store(&set)
	return nil
}

// named returns the keys with an ID. An unknown ID may be that of a key that the cluster has just begun to use.
func (k *Keys) named(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	if set := k.set.Load(); (set == nil || len(set.Key(id)) == 0) && k.onDemand.Allow() {
		// Run reports lasting failures.
		_ = k.refresh(ctx)
	}
	if err := k.Ready(); err != nil {
		return nil, err
	}
	return k.set.Load().Key(id), nil
}
