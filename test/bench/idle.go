//go:build linux

package main

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	fullCrowd = 10_000
	// ownDescriptors are more than a proxy keeps from its clients.
	ownDescriptors = 400
	// settle is how long the connections are idle before memory is read.
	settle = 2 * time.Second
)

func idleMemory(ctx context.Context, r *rig) (*table, error) {
	var descriptors syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors); err != nil {
		return nil, err
	}
	// Lintel holds a second descriptor ready for each client, and closes idle ones to do so.
	crowd := float64(min(fullCrowd, (descriptors.Max-ownDescriptors)/2))
	with := "MB with " + count(crowd)
	t := newTable("Proxy", "MB with none", with+" plain", "KB for each", with+" TLS", "KB for each")
	for _, p := range contenders {
		row := []string{p.name}
		for _, w := range []workload{small, smallTLS} {
			before, after, err := withCrowd(ctx, r, p, w, int(crowd))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.name, err)
			}
			if !w.tls {
				row = append(row, count(before/(1<<20)))
			}
			row = append(row, count(after/(1<<20)), fmt.Sprintf("%.1f", (after-before)/crowd/(1<<10)))
		}
		t.add(row...)
	}
	return t, nil
}

// withCrowd returns the memory of a new proxy, and that after each of many
// clients has made a request and stayed.
func withCrowd(ctx context.Context, r *rig, p *program, w workload, crowd int) (before, after float64, err error) {
	clients := make([]*client, crowd)
	defer func() {
		// The proxy closes first, so that the clients' ports are free at once.
		r.stopProxies()
		for _, c := range clients {
			if c != nil {
				_ = c.Close()
			}
		}
	}()
	servers, err := r.start(ctx, []*program{p}, variant{Crowd: true})
	if err != nil {
		return 0, 0, err
	}
	proxy := servers[0]
	if before, err = proxy.memory(); err != nil {
		return 0, 0, err
	}
	work, running := errgroup.WithContext(ctx)
	work.SetLimit(newcomers)
	for i := 0; i < crowd && running.Err() == nil; i++ {
		work.Go(func() (err error) {
			if clients[i], err = proxy.dial(w.tls); err != nil {
				return err
			}
			return clients[i].ask(w)
		})
	}
	if err := work.Wait(); err != nil {
		return 0, 0, err
	}
	time.Sleep(settle)
	if after, err = proxy.memory(); err != nil {
		return 0, 0, err
	}
	// The oldest is the first that a proxy would have dropped.
	return before, after, clients[0].ask(w)
}
