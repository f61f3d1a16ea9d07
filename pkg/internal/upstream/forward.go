package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/tenant"
)

const (
	// minTries is the least that "no limit" allows.
	minTries = 3
	// maxTries bounds any setting.
	maxTries = 64
)

var (
	errNoEndpoints = errors.New("the backend has no ready endpoints")
	errClientGone  = errors.New("the client has left")
	// errStale marks an idle connection that turned out to be closed.
	errStale = errors.New("the backend closed an idle connection")
)

// requestBodyError marks a failure of the client's body, not of the backend.
type requestBodyError struct{ error }

func (e requestBodyError) Unwrap() error { return e.error }

// Forward returns the handler that sends exchanges to a backend.
func (t *Transport) Forward(backend *Backend, issueCookie bool) exchange.Handler {
	return &forwarder{transport: t, backend: backend, issueCookie: issueCookie}
}

type forwarder struct {
	transport   *Transport
	backend     *Backend
	issueCookie bool
}

func (f *forwarder) Serve(x *exchange.Exchange) {
	client := f.transport.tls
	if client != nil && client.FollowClient && x.Conn.TLS == nil {
		client = nil
	}
	state, last := f.transport.send(x, f.backend, client)
	if state == nil {
		return
	}
	switch balancer := state.balancer.(type) {
	case *affinity:
		if f.issueCookie && last.cookieKey != "" {
			balancer.issue(x, last.cookieKey)
		}
	case fastestOfTwo:
		last.latency.observe(time.Since(x.Upstream.Attempts[len(x.Upstream.Attempts)-1].Start))
	}
}

// Direct returns the handler that sends exchanges where Outbound.SetURL aimed
// them. A guarded one refuses local addresses unless the settings allow them.
func (t *Transport) Direct(guarded bool) exchange.Handler {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		target := t.manager.directEndpoint(directKey{x.Outbound.Address, guarded})
		only := &Backend{}
		only.state.Store(&backendState{endpoints: []*endpoint{target}, balancer: roundRobin{endpoints: []*endpoint{target}}})
		var client *tlsClient
		if x.Outbound.TLS {
			client = t.tls
		}
		t.send(x, only, client)
	})
}

// send makes attempts until one gives an answer or no other may be made. It
// returns the last choice, and the state that it was made in, if there was one.
func (t *Transport) send(x *exchange.Exchange, backend *Backend, client *tlsClient) (*backendState, choice) {
	if x.Request.Body != nil && backend.Available() && !t.streams(&x.Request) {
		if err := x.CollectBody(t.RequestMemory); err != nil {
			x.RefuseBody(err)
			return nil, choice{}
		}
	}
	plan := t.newPlan(x)
	for {
		state := backend.state.Load()
		if state.balancer == nil {
			x.Fail(http.StatusServiceUnavailable, errNoEndpoints)
			return nil, choice{}
		}
		picked := state.balancer.pick(x, x.Upstream.Attempts[plan.first:])
		x.Request.RewindBody()
		x.Response.Reset()
		x.Upstream.Header.Clear()
		x.Upstream.Attempts = append(x.Upstream.Attempts, exchange.Attempt{Address: picked.address, Start: time.Now()})
		attempt := call{Transport: t, x: x, target: picked.endpoint, client: client, index: len(x.Upstream.Attempts) - 1, reuse: plan.reuse}
		err := t.carrier.carry(attempt)
		if err != nil {
			attempt.attempt().Status, attempt.attempt().Total = statusOf(err), time.Since(attempt.attempt().Start)
		}
		if plan.again(x, err, len(state.endpoints)) {
			continue
		}
		if err != nil {
			fail(x, picked.address, err)
		}
		return state, picked
	}
}

func fail(x *exchange.Exchange, address string, err error) {
	if fromClient, is := errors.AsType[requestBodyError](err); is {
		x.RefuseBody(fromClient.error)
		return
	}
	x.Fail(statusOf(err), fmt.Errorf("backend %s: %w", address, err))
}

func statusOf(err error) int {
	timeout, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errClientGone), errors.Is(err, context.Canceled):
		return exchange.StatusClientGone
	case timeout != nil && timeout.Timeout():
		return http.StatusGatewayTimeout
	default:
		return http.StatusBadGateway
	}
}

// plan decides, for one request, whether a failed attempt is followed by another.
type plan struct {
	*Transport
	// first is the index of this request's first attempt on the backend.
	first int
	// repeatable says that the request may be sent again after it was sent.
	repeatable bool
	reuse      reusePolicy
}

func (t *Transport) newPlan(x *exchange.Exchange) plan {
	method := x.Request.Method
	idempotent := method != http.MethodPost && method != http.MethodPatch && method != "LOCK"
	p := plan{Transport: t, first: len(x.Upstream.Attempts)}
	p.repeatable = (idempotent || t.Retry.NonIdempotent) && x.Request.RewindBody()
	if p.repeatable && t.Retry.OnError && t.Retry.Tries != 1 {
		p.reuse = reuseOptimistic
	}
	return p
}

func (p *plan) again(x *exchange.Exchange, err error, endpoints int) bool {
	if err == nil && !slices.Contains(p.Retry.OnStatus, x.Response.Status) {
		return false
	}
	attempts := x.Upstream.Attempts[p.first:]
	tries := p.Retry.Tries
	if tries == 0 {
		tries = max(endpoints, minTries)
	}
	if errors.Is(err, errStale) && p.reuse == reuseOptimistic {
		p.reuse = reuseNever
	}
	if p.reuse == reuseNever {
		tries++ // the stale connection was not the backend's failure
	}
	_, unsent := errors.AsType[connectError](err)
	inTime := p.Retry.Window == 0 || time.Since(attempts[0].Start) < p.Retry.Window
	return (unsent || p.repeatable) && len(attempts) < min(tries, maxTries) && inTime && p.covers(err) && !x.ClientGone()
}

func (p *plan) covers(err error) bool {
	_, fromClient := errors.AsType[requestBodyError](err)
	switch {
	case err == nil:
		return true
	case fromClient, errors.Is(err, tenant.ErrLocalTarget):
		return false
	case http1.IsSyntax(err):
		return p.Retry.OnInvalidHeader
	case statusOf(err) == http.StatusGatewayTimeout:
		return p.Retry.OnTimeout
	default:
		return p.Retry.OnError
	}
}
