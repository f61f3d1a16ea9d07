package upstream

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

const (
	defaultCheckInterval = 10 * time.Second
	defaultCheckTimeout  = 2 * time.Second
	defaultCheckFailures = 3
)

// checker asks one endpoint for its health until it is stopped.
type checker struct {
	model.HealthCheck
	target *endpoint
	stop   context.CancelFunc
}

// watch starts, changes or, for nil, stops the endpoint's health check. It needs
// the manager's lock.
func (e *endpoint) watch(config *model.HealthCheck) {
	if e.checker != nil && config != nil && reflect.DeepEqual(&e.checker.HealthCheck, config) {
		return
	}
	if e.checker != nil {
		e.checker.stop()
		e.checker = nil
	}
	if config == nil {
		e.unhealthy.Store(false)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	e.checker = &checker{HealthCheck: *config, target: e, stop: stop}
	go e.checker.run(ctx)
}

func (c *checker) run(ctx context.Context) {
	ticker := time.NewTicker(cmp.Or(c.Interval, defaultCheckInterval))
	defer ticker.Stop()
	// contrary counts the results in a row that speak against the present state.
	for contrary := 0; ; {
		healthy, unhealthy := c.passes(ctx), c.target.unhealthy.Load()
		needed := cmp.Or(c.Failures, defaultCheckFailures)
		if unhealthy {
			needed = max(c.Successes, 1)
		}
		if contrary++; healthy != unhealthy {
			contrary = 0
		} else if contrary >= needed && ctx.Err() == nil {
			c.target.unhealthy.Store(!healthy)
			contrary = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (c *checker) passes(ctx context.Context) bool {
	timeout := cmp.Or(c.Timeout, defaultCheckTimeout)
	if c.Path == "" {
		socket, err := c.target.dial(ctx, "tcp", timeout)
		return err == nil && socket.Close() == nil
	}
	config := model.Transport{Protocol: c.Protocol, TotalTimeout: timeout}
	if c.TLS {
		config.TLS = &model.BackendTLS{Name: c.Host, SendName: true}
	}
	transport, err := c.target.manager.NewTransport(config, nil)
	if err != nil {
		return false
	}
	x := exchange.New(ctx, &exchange.Conn{}, nil)
	defer x.Release()
	x.Request.Method, x.Outbound.Target, x.Outbound.Host = http.MethodGet, []byte(c.Path), []byte(cmp.Or(c.Host, c.target.address))
	x.Request.Header.AddString("User-Agent", "lintel-health-check")
	transport.send(x, alone(c.target), transport.tls)
	status := x.Response.Status
	return x.Response.FromBackend && (slices.Contains(c.Statuses, status) || len(c.Statuses) == 0 && status/100 == 2)
}
