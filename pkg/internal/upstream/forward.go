package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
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
		var client *tlsClient
		if x.Outbound.TLS {
			client = t.tls
		}
		t.send(x, alone(target), client)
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
		t.manager.sidecar.direct(x, state.destination, client == nil && t.Protocol != model.BackendFastCGI)
		x.Request.RewindBody()
		x.Response.Reset()
		x.Upstream.Header.Clear()
		x.Upstream.Attempts = append(x.Upstream.Attempts, exchange.Attempt{Address: picked.address, Start: time.Now()})
		attempt := call{Transport: t, x: x, target: picked.endpoint, client: client, index: len(x.Upstream.Attempts) - 1, reuse: plan.reuse}
		attempt.deadline = plan.attemptDeadline()
		err := t.carrier.carry(attempt)
		if err != nil {
			attempt.attempt().Status, attempt.attempt().Total = statusOf(err), time.Since(attempt.attempt().Start)
		}
		if plan.again(x, err, len(state.endpoints)) && plan.backOff(x) {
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
