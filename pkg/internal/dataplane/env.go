package dataplane

import (
	"fmt"
	"io"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/chain"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/upstream"
)

// holds is the long-lived state that one version of a resource uses.
type holds struct {
	key      model.Key
	secrets  []string
	backends []*upstream.Backend
	shared   []*sharedValue
}

func (p *Proxy) release(held *holds) {
	if held == nil {
		return
	}
	for _, name := range held.secrets {
		if current := p.units[held.key].holds; current == held || !current.reads(name) {
			if delete(p.readers[name], held.key); len(p.readers[name]) == 0 {
				delete(p.readers, name)
			}
		}
	}
	for _, backend := range held.backends {
		p.upstream.Release(backend)
	}
	for _, value := range held.shared {
		p.shared.release(value)
	}
}

func (h *holds) reads(secret string) bool { return h != nil && slices.Contains(h.secrets, secret) }

// env is the filter.Env of one resource, and collects what building it took.
type env struct {
	proxy *Proxy
	hash  model.Hash
	// hosts is the set of a Host, and scope the part that is being built.
	hosts      *hostSet
	scope      Scope
	holds      *holds
	rejections []model.Rejection
}

var _ filter.Env = (*env)(nil)

func (p *Proxy) newEnv(key model.Key) *env { return &env{proxy: p, holds: &holds{key: key}} }

func (e *env) reject(origin model.Origin, err error) {
	e.rejections = append(e.rejections, model.Rejection{Key: e.holds.key, Hash: e.hash, Origin: origin, Reason: err.Error()})
}

// chain builds the filters of one scope.
func (e *env) chain(scope Scope, filters []model.Filter, last exchange.Handler) (exchange.Handler, error) {
	e.scope = scope
	return e.Chain(filters, e.proxy.recorder.passed(last))
}

func (e *env) Chain(filters []model.Filter, last exchange.Handler) (exchange.Handler, error) {
	return chain.Build(filters, e, last, e.proxy.recorder.decorator(e.scope))
}

func (e *env) Secret(name string) (*model.Secret, error) {
	if !e.holds.reads(name) {
		e.holds.secrets = append(e.holds.secrets, name)
	}
	if e.proxy.readers[name] == nil {
		e.proxy.readers[name] = map[model.Key]struct{}{}
	}
	e.proxy.readers[name][e.holds.key] = struct{}{}
	if secret := e.proxy.secrets[name]; secret != nil {
		return secret, nil
	}
	return nil, fmt.Errorf("the secret %s has not been delivered", name)
}

func (e *env) backend(name string) *upstream.Backend {
	backend := e.proxy.upstream.Acquire(name)
	e.holds.backends = append(e.holds.backends, backend)
	return backend
}

func (e *env) Backend(name string) filter.Backend { return e.backend(name) }

func (e *env) Forward(name string, config model.Transport) (exchange.Handler, error) {
	transport, err := e.proxy.upstream.NewTransport(config, e.Secret)
	if err != nil {
		return nil, err
	}
	return e.forward(transport, e.backend(name), false), nil
}

func (e *env) forward(transport *upstream.Transport, backend *upstream.Backend, issueCookie bool) exchange.Handler {
	if e.DryRun() {
		return e.proxy.recorder.call(backend, transport.Transport)
	}
	return transport.Forward(backend, issueCookie)
}

func (e *env) Direct(config model.Transport, namedBy filter.Author) (exchange.Handler, error) {
	if config.TLS == nil {
		config.TLS = &model.BackendTLS{SendName: true}
	}
	transport, err := e.proxy.upstream.NewTransport(config, e.Secret)
	switch {
	case err != nil:
		return nil, err
	case e.DryRun():
		return e.proxy.recorder.call(nil, config), nil
	default:
		return transport.Direct(namedBy == filter.Tenant), nil
	}
}

func (e *env) Certified(host []byte) bool { return e.hosts != nil && e.hosts.certified(host) != nil }

func (e *env) Share(key any, create func() (any, error)) (any, error) {
	shared, err := e.proxy.shared.acquire(key, create)
	if err != nil {
		return nil, err
	}
	e.holds.shared = append(e.holds.shared, shared)
	return shared.value, nil
}

func (e *env) Connections() filter.Connections { return e.proxy.sessions.Count() }
func (e *env) Loads() filter.Loads             { return *e.proxy.loads.Load() }
func (e *env) DryRun() bool                    { return e.proxy.recorder != nil }
func (e *env) Logger() *zap.Logger             { return e.proxy.options.Logger }
func (e *env) Stdout() io.Writer               { return e.proxy.options.Stdout }
func (e *env) Metrics() prometheus.Registerer  { return e.proxy.registry }
