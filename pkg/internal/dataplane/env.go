package dataplane

import (
	"fmt"
	"io"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/chain"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/upstream"
)

// holds is the long-lived state that one version of a resource, or an action, uses.
type holds struct {
	// secrets has the version that was read of each, which is nil if it was missing.
	secrets  map[string]*model.Secret
	backends []*upstream.Backend
	shared   []*sharedValue
	actions  []*action
}

func (p *Proxy) release(key model.Key, held *holds) {
	if held == nil {
		return
	}
	for name := range held.secrets {
		if current := p.units[key].holds; current == held || !current.reads(name) {
			if delete(p.readers[name], key); len(p.readers[name]) == 0 {
				delete(p.readers, name)
			}
		}
	}
	p.releaseState(held)
}

func (p *Proxy) releaseState(held *holds) {
	for _, backend := range held.backends {
		p.upstream.Release(backend)
	}
	for _, value := range held.shared {
		p.shared.release(value)
	}
	for _, a := range held.actions {
		p.releaseAction(a)
	}
}

func (h *holds) reads(secret string) (found bool) {
	if h != nil {
		_, found = h.secrets[secret]
	}
	return found
}

func (h *holds) note(secret string, version *model.Secret) {
	if h.secrets == nil {
		h.secrets = map[string]*model.Secret{}
	}
	h.secrets[secret] = version
}

// env is the filter.Env of one resource.
type env struct {
	proxy *Proxy
	// hosts is the set of a Host.
	hosts *hostSet
	*building
}

// building collects what building a resource took.
type building struct {
	key  model.Key
	hash model.Hash
	// scope is the part that is being built.
	scope Scope
	// holds is the resource's. owner is that too, or that of the action which is being built.
	holds, owner *holds
	rejections   []model.Rejection
}

var _ filter.Env = (*env)(nil)

func (p *Proxy) newEnv(key model.Key) *env {
	held := &holds{}
	return &env{proxy: p, building: &building{key: key, holds: held, owner: held}}
}

// finish keeps the filters that hold on to the env from holding on to a version that is long gone.
func (e *env) finish() { e.building = nil }

func (e *env) reject(origin model.Origin, err error) {
	e.rejections = append(e.rejections, model.Rejection{Key: e.key, Hash: e.hash, Origin: origin, Reason: err.Error()})
}

// chain builds the filters of one scope.
func (e *env) chain(scope Scope, filters []model.Filter, last exchange.Handler) (exchange.Handler, error) {
	e.scope = scope
	return e.Chain(filters, e.proxy.recorder.passed(last))
}

func (e *env) Chain(filters []model.Filter, last exchange.Handler) (exchange.Handler, error) {
	return chain.Build(filters, e, last, e.proxy.recorder.decorator(e.scope))
}

// read returns a secret or nil, and has the resource built again when that changes.
func (e *env) read(name string) *model.Secret {
	secret := e.proxy.secrets[name]
	e.holds.note(name, secret)
	e.owner.note(name, secret)
	if e.proxy.readers[name] == nil {
		e.proxy.readers[name] = map[model.Key]struct{}{}
	}
	e.proxy.readers[name][e.key] = struct{}{}
	return secret
}

func (e *env) Secret(name string) (*model.Secret, error) {
	if secret := e.read(name); secret != nil {
		return secret, nil
	}
	return nil, fmt.Errorf("the secret %s has not been delivered", name)
}

func (e *env) backend(name string) *upstream.Backend {
	backend := e.proxy.upstream.Acquire(name)
	e.owner.backends = append(e.owner.backends, backend)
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
	e.owner.shared = append(e.owner.shared, shared)
	return shared.value, nil
}

func (e *env) Connections() filter.Connections { return e.proxy.sessions.Count() }
func (e *env) Loads() filter.Loads             { return *e.proxy.loads.Load() }
func (e *env) DryRun() bool                    { return e.proxy.recorder != nil }
func (e *env) Logger() *zap.Logger             { return e.proxy.options.Logger }
func (e *env) Stdout() io.Writer               { return e.proxy.options.Stdout }
func (e *env) Metrics() prometheus.Registerer  { return e.proxy.registry }
