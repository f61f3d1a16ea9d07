package dataplane

import (
	"errors"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
	"lintel.dev/lintel/pkg/internal/upstream"
)

// action is what a route does with a request. Routes that do the same share one, as
// do the versions of a route, which saves most of the memory and the time of compiling.
type action struct {
	nested *router.Routes[*route]
	// first is the backend that names the route in logs; it may be nil.
	first   *upstream.Backend
	handler exchange.Handler

	// The rest belongs to the proxy's lock.
	key   actionKey
	holds holds
	users int
}

// actionKey has the set of hosts, since filters may ask about that.
type actionKey struct {
	hosts  *hostSet
	digest model.Digest
}

// action returns the action of a route, for the resource that is being built.
func (e *env) action(config *model.Route, digest model.Digest) *action {
	key := actionKey{e.hosts, digest}
	if known := e.proxy.actions[key]; known != nil && e.reuse(known) {
		return known
	}
	a, rejections := &action{key: key, users: 1}, len(e.rejections)
	e.holds.actions = append(e.holds.actions, a)
	e.owner = &a.holds
	a.build(config, e)
	e.owner = e.holds
	// One that was rejected is built for each route, so that each has its own rejection.
	if len(e.rejections) == rejections && !e.DryRun() {
		e.proxy.actions[key] = a
	}
	return a
}

// reuse takes an action for the resource that is being built, if building it again would give the same.
func (e *env) reuse(a *action) bool {
	if e.proxy.actions[a.key] != a {
		return false
	}
	for name, version := range a.holds.secrets {
		if e.proxy.secrets[name] != version {
			return false
		}
	}
	for name := range a.holds.secrets {
		e.read(name)
	}
	a.users++
	e.holds.actions = append(e.holds.actions, a)
	return true
}

func (p *Proxy) releaseAction(a *action) {
	if a.users--; a.users > 0 {
		return
	}
	if p.actions[a.key] == a {
		delete(p.actions, a.key)
	}
	p.releaseState(&a.holds)
}

// build closes an action that cannot be built.
func (a *action) build(config *model.Route, env *env) {
	var err error
	if a.handler, err = a.compile(config, env); err != nil {
		env.reject(config.Origin, err)
		a.handler = closed(err)
	}
	a.handler = env.proxy.recorder.route(config, a.handler)
}

func (a *action) compile(config *model.Route, env *env) (exchange.Handler, error) {
	if config.Closed != "" {
		return closed(errors.New(config.Closed)), nil
	}
	if len(config.Nested) > 0 {
		a.nested = compileNested(config.Nested, env)
	}
	shared, err := env.proxy.upstream.NewTransport(config.Transport, env.Secret)
	if err != nil {
		return nil, err
	}
	choice := &backendChoice{}
	for _, use := range config.Backends {
		backend, transport := env.backend(use.Name), shared
		if use.Transport != nil {
			if transport, err = env.proxy.upstream.NewTransport(*use.Transport, env.Secret); err != nil {
				return nil, err
			}
		}
		handler := env.forward(transport, backend, use.IssueCookie)
		if status := use.Status; status != 0 {
			handler = exchange.HandlerFunc(func(x *exchange.Exchange) { x.Refuse(status) })
		}
		if handler, err = env.chain(ScopeBackend, use.Filters, handler); err != nil {
			return nil, err
		}
		choice.add(use, backend, handler)
	}
	if len(choice.backends) > 0 {
		a.first = choice.backends[0].backend
	}
	return env.chain(ScopeRoute, config.Filters, choice)
}
