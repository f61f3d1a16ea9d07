package client

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/status"
)

const (
	lookupEvery   = 2 * time.Second
	lookupTimeout = 5 * time.Second

	firstRetry   = 50 * time.Millisecond
	longestRetry = 2 * time.Second
)

// discover keeps a stream to every address of every controller name until ctx ends.
func (c *Client) discover(ctx context.Context) {
	var names sync.WaitGroup
	for _, name := range c.options.Controllers {
		names.Go(func() { c.followName(ctx, name, net.DefaultResolver.LookupHost) })
	}
	names.Wait()
}

type lookupFunc func(ctx context.Context, host string) ([]string, error)

// target is the state of one address. To be delisted stops new attempts but leaves a working stream alone,
// so an address that comes and goes in the DNS still has just one.
type target struct{ delisted, abandoned atomic.Bool }

// followName keeps to the last answer while lookups fail, since the cluster's DNS may be a part of the outage.
func (c *Client) followName(ctx context.Context, name string, lookup lookupFunc) {
	var streams sync.WaitGroup
	defer streams.Wait()
	targets := map[string]*target{}
	faults := faultLog{client: c, message: "Cannot look up the controllers"}
	for {
		if addresses, err := resolve(ctx, name, lookup); err == nil {
			faults.clear()
			for address, t := range targets {
				t.delisted.Store(!addresses[address])
				if t.abandoned.Load() {
					delete(targets, address)
				}
			}
			for address := range addresses {
				if targets[address] == nil {
					t := &target{}
					targets[address] = t
					streams.Go(func() { c.keepStream(ctx, address, t) })
				}
			}
		} else if ctx.Err() == nil {
			faults.report(name, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookupEvery):
		}
	}
}

func resolve(ctx context.Context, name string, lookup lookupFunc) (map[string]bool, error) {
	host, port, err := net.SplitHostPort(name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	hosts, err := lookup(ctx, host)
	addresses := map[string]bool{}
	for _, host := range hosts {
		addresses[net.JoinHostPort(host, port)] = true
	}
	return addresses, err
}

func (c *Client) keepStream(ctx context.Context, address string, t *target) {
	defer t.abandoned.Store(true)
	faults := faultLog{client: c, message: "No stream to a controller"}
	defer faults.clear()
	for retry := firstRetry; !t.delisted.Load(); retry = min(2*retry, longestRetry) {
		start := time.Now()
		err := c.stream(ctx, address, func() {
			faults.clear()
			c.options.Logger.Infow("Connected to a controller", "address", address)
		})
		if ctx.Err() != nil {
			return
		}
		c.metrics.streamErrors.WithLabelValues(status.Code(err).String()).Inc()
		faults.report(address, err)
		if time.Since(start) > longestRetry {
			retry = firstRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retry/2 + rand.N(retry/2)): //nolint:gosec // Jitter, so that proxies do not return all at once.
		}
	}
}

// faultLog logs a fault when it begins or changes, and not each time that a retry meets it.
type faultLog struct {
	client  *Client
	message string
	last    string
	fault   *error
}

func (f *faultLog) report(address string, err error) {
	text := status.Convert(err).Message()
	fault := fmt.Errorf("%s: %s", address, text)
	f.fault = &fault
	f.client.lastFault.Store(f.fault)
	if text != f.last {
		f.last = text
		f.client.options.Logger.Warnw(f.message, "address", address, "code", status.Code(err).String(), "error", text)
	}
}

// clear withdraws only its own fault: a lookup that works must not hide why the streams fail.
func (f *faultLog) clear() {
	f.last = ""
	f.client.lastFault.CompareAndSwap(f.fault, nil)
}
