package dataplane

import (
	"net/http"
	"sync"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/chain"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
	"lintel.dev/lintel/pkg/internal/upstream"
)

// recorder wraps the handlers of a proxy that only explains. A nil one wraps
// nothing, so that serving pays nothing for it.
type recorder struct {
	Explanation
	main *exchange.Exchange
	// progress counts the handlers that the request has entered.
	progress int
	// candidates are the routes of the host that is choosing.
	candidates []routeSource
	callsMu    sync.Mutex
}

func (r *recorder) decorator(scope Scope) chain.Decorator {
	if r == nil {
		return nil
	}
	return func(from model.Filter, handler exchange.Handler) exchange.Handler {
		return exchange.HandlerFunc(func(x *exchange.Exchange) {
			if x != r.main {
				handler.Serve(x)
				return
			}
			r.progress++
			index, before := len(r.Steps), r.progress
			r.Steps = append(r.Steps, Step{Scope: scope, Filter: from})
			handler.Serve(x)
			r.Steps[index].Answered = r.progress == before
		})
	}
}

// passed notes that a request got through a list of filters.
func (r *recorder) passed(last exchange.Handler) exchange.Handler {
	if r == nil {
		return last
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		r.progress++
		last.Serve(x)
	})
}

func (r *recorder) routing(candidates []routeSource, routes exchange.Handler) exchange.Handler {
	if r == nil {
		return routes
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		r.candidates = candidates
		r.openRouting(x)
		routes.Serve(x)
	})
}

func (r *recorder) openRouting(x *exchange.Exchange) {
	routing := Routing{Host: x.HostName, Path: string(x.Request.Path)}
	trial := x.Fork(x.Context())
	defer trial.Release()
	for i := range r.candidates {
		var alone router.Routes[struct{}]
		candidate := Candidate{Route: r.candidates[i].config}
		if rule, err := router.Compile(candidate.Route.Match); err == nil {
			alone.Add(&rule, struct{}{})
			_, candidate.Matches, _ = alone.Match(trial)
		}
		routing.Candidates = append(routing.Candidates, candidate)
	}
	r.Routings = append(r.Routings, routing)
}

func (r *recorder) route(config *model.Route, handler exchange.Handler) exchange.Handler {
	if r == nil {
		return handler
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		r.Routings[len(r.Routings)-1].Chosen = config
		if handler.Serve(x); x.Rerouted() {
			r.openRouting(x)
		}
	})
}

// call stands in for a backend, or for a URL if that is nil.
func (r *recorder) call(backend *upstream.Backend, transport model.Transport) exchange.Handler {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		call := Call{
			Endpoints: []string{x.Outbound.Address}, Transport: transport, Aside: x != r.main,
			Method: x.Request.Method, Target: string(x.AppendOutboundTarget(nil)), Host: string(x.AppendOutboundHost(nil)),
		}
		if backend != nil {
			call.Backend, call.Endpoints = backend.Label(), backend.Endpoints()
		}
		upstream.EachField(x, func(field exchange.Field) {
			call.Header = append(call.Header, HeaderField{string(field.Name), string(field.Value)})
		})
		r.callsMu.Lock()
		defer r.callsMu.Unlock()
		r.Calls = append(r.Calls, call)
		x.Respond(http.StatusOK, "", nil)
		x.Response.FromBackend = true
	})
}
