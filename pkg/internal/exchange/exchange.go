// Package exchange is one request and its response, as filters see them
// whatever the protocol.
//
// Exchanges are pooled. A byte slice taken from one is valid until the
// exchange ends: copy what is kept for longer.
package exchange

import (
	"context"
	"slices"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
)

// Memory above these sizes is not kept for the next exchange.
const (
	maxPooledBytes  = 16 << 10
	maxPooledFields = 128
)

// Handler leaves a response in the exchange: its own, or that of the next
// handler, which it may change. The response is sent once all have returned.
type Handler interface {
	Serve(x *Exchange)
}

// HandlerFunc makes a function a Handler.
type HandlerFunc func(x *Exchange)

// Serve implements Handler.
func (f HandlerFunc) Serve(x *Exchange) { f(x) }

// Finisher is told when the response has been sent, or given up.
type Finisher interface {
	Finish(x *Exchange)
}

// FinisherFunc makes a function a Finisher.
type FinisherFunc func(x *Exchange)

// Finish implements Finisher.
func (f FinisherFunc) Finish(x *Exchange) { f(x) }

// Exchange carries a request through the filters, and its response back.
type Exchange struct {
	Request  Request
	Outbound Outbound
	Upstream Upstream
	Response Response
	Vars     Variables

	Conn   *Conn
	Client Client
	Start  time.Time
	// HostName is that of the model's host, once one is chosen.
	HostName string
	// Limits are those of that host, or of the settings.
	Limits *model.ClientLimits
	// Route is never nil; it is empty until a route is chosen.
	Route *model.Origin
	// Internal is set once the proxy itself has changed the request's course.
	Internal bool
	// NoLog keeps the request out of the access log.
	NoLog bool
	// Err is what went wrong, for the error log. Clients never see it.
	Err error

	// Received and Sent count the bytes on the client's side, heads included,
	// and BodySent those of the response body. They are final for a Finisher.
	Received, Sent, BodySent int64

	ctx        context.Context
	downstream Downstream
	finishers  []Finisher
	arena      []byte
	randomID   []byte
}

// Downstream is the way back to a client that is still waiting.
type Downstream interface {
	// Gone reports whether the client has left. It does not block.
	Gone() bool
	// Interim sends a 1xx response.
	Interim(status int, header *Header)
}

var (
	pool    = sync.Pool{New: func() any { return new(Exchange) }}
	noRoute = &model.Origin{}
)

// New returns an empty exchange, to be ended with Release. Downstream is nil
// where no client waits.
func New(ctx context.Context, conn *Conn, downstream Downstream) *Exchange {
	x, _ := pool.Get().(*Exchange)
	x.ctx, x.Conn, x.downstream = ctx, conn, downstream
	x.Start = time.Now()
	x.Route = noRoute
	return x
}

// Fork returns an independent copy of the request without its body, for a call
// that the proxy makes on its own account. The caller releases it.
func (x *Exchange) Fork(ctx context.Context) *Exchange {
	fork := New(ctx, x.Conn, nil)
	fork.HostName, fork.Route = x.HostName, x.Route
	fork.randomID = fork.Keep(x.RandomID())
	fork.Client = Client{
		Addr: x.Client.Addr, Peer: x.Client.Peer,
		Scheme: fork.Keep(x.Client.Scheme), Host: fork.Keep(x.Client.Host),
		Port: fork.Keep(x.Client.Port), RequestID: fork.Keep(x.Client.RequestID),
	}
	from, to := &x.Request, &fork.Request
	to.Method, to.Proto, to.Rewritten = from.Method, from.Proto, from.Rewritten
	to.Target, to.Path, to.Query = fork.Keep(from.Target), fork.Keep(from.Path), fork.Keep(from.Query)
	to.Authority, to.Host = fork.Keep(from.Authority), fork.Keep(from.Host)
	to.Header.CopyFrom(&from.Header)
	fork.Vars.copyFrom(&x.Vars, fork)
	return fork
}

// Context ends when the client's connection or stream does.
func (x *Exchange) Context() context.Context { return x.ctx }

// ClientGone reports whether nobody waits for the response any more.
func (x *Exchange) ClientGone() bool {
	return x.ctx.Err() != nil || x.downstream != nil && x.downstream.Gone()
}

// Interim passes a 1xx response on to the client.
func (x *Exchange) Interim(status int, header *Header) {
	if x.downstream != nil {
		x.downstream.Interim(status, header)
	}
}

// OnFinish registers a finisher. The last registered runs first.
func (x *Exchange) OnFinish(finisher Finisher) { x.finishers = append(x.finishers, finisher) }

// Release ends the exchange: it closes the bodies and runs the finishers.
func (x *Exchange) Release() {
	x.Response.closeSource()
	for _, finisher := range slices.Backward(x.finishers) {
		finisher.Finish(x)
	}
	x.Request.releaseBody()
	clear(x.finishers)
	if cap(x.arena) > maxPooledBytes {
		x.arena = nil
	}
	*x = Exchange{
		Request:   Request{Header: x.Request.Header.recycled()},
		Outbound:  Outbound{Header: x.Outbound.Header.recycled()},
		Upstream:  Upstream{Header: x.Upstream.Header.recycled(), Attempts: x.Upstream.Attempts[:0]},
		Response:  Response{Header: x.Response.Header.recycled()},
		Vars:      Variables{named: x.Vars.named[:0]},
		finishers: x.finishers[:0],
		arena:     x.arena[:0],
	}
	pool.Put(x)
}

// Keep copies text into memory that lasts as long as the exchange.
func (x *Exchange) Keep(text []byte) []byte {
	return x.Build(func(dst []byte) []byte { return append(dst, text...) })
}

// Build is Keep for text that an append function makes, with no copy.
func (x *Exchange) Build(appendText func(dst []byte) []byte) []byte {
	// The arena is taken away meanwhile, so that a nested Build starts its own.
	arena := x.arena
	x.arena = nil
	start := len(arena)
	arena = appendText(arena)
	x.arena = arena
	return arena[start:len(arena):len(arena)]
}
