//go:build linux

package main

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// newcomers is how many clients connect at once.
const newcomers = 16

func handshakes(ctx context.Context, r *rig) (*table, error) {
	servers, err := r.start(ctx, contenders, variant{})
	if err != nil {
		return nil, err
	}
	efforts, err := interleave(ctx, servers, *rounds, reconnect)
	if err != nil {
		return nil, err
	}
	t := newTable("Proxy", "Handshakes per CPU-second")
	for i, s := range servers {
		t.add(s.name, count(rates(efforts[i]).median()))
	}
	return t, nil
}

// reconnect opens a connection for each request, with a full handshake.
func reconnect(ctx context.Context, proxy *server) (effort, error) {
	return proxy.metered(func() error {
		work, ctx := errgroup.WithContext(ctx)
		end := time.Now().Add(*duration)
		for range newcomers {
			work.Go(func() error {
				for ctx.Err() == nil && time.Now().Before(end) {
					if err := proxy.askOnce(smallTLS); err != nil {
						return err
					}
				}
				return nil
			})
		}
		return work.Wait()
	})
}
