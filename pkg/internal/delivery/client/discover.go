package client

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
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

// followName keeps to the last answer while lookups fail, since the cluster's DNS may be a part of the outage.
func (c *Client) followName(ctx context.Context, name string, lookup lookupFunc) {
	var streams sync.WaitGroup
	defer streams.Wait()
	// Closing an address's channel stops new attempts, but leaves a working stream alone.
	listed := map[string]chan struct{}{}
	faults := faultLog{client: c, message: "Cannot look up the controllers"}
	for {
		if addresses, err := resolve(ctx, name, lookup); err == nil {
			faults.clear()
			for address, delisted := range listed {
				if !addresses[address] {
					close(delisted)
					delete(listed, address)
				}
			}
			for address := range addresses {
				if listed[address] == nil {
					delisted := make(chan struct{})
					listed[address] = delisted
					streams.Go(func() { c.keepStream(ctx, address, delisted) })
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

func (c *Client) keepStream(ctx context.Context, address string, delisted <-chan struct{}) {
	faults := faultLog{client: c, message: "No stream to a controller"}
	for retry := firstRetry; ; retry = min(2*retry, longestRetry) {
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
		case <-delisted:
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
}

func (f *faultLog) report(address string, err error) {
	text := status.Convert(err).Message()
	fault := fmt.Errorf("%s: %s", address, text)
	f.client.lastFault.Store(&fault)
	if text != f.last {
		f.last = text
		f.client.options.Logger.Warnw(f.message, "address", address, "code", status.Code(err).String(), "error", text)
	}
}

func (f *faultLog) clear() {
	f.last = ""
	f.client.lastFault.Store(nil)
}
