package dataplane

import (
	"bytes"
	"crypto/x509"
	"errors"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
)

// hostSet is the hosts of one or more listeners.
type hostSet struct {
	hosts router.Hosts[*host]
	// names are the server names that have a certificate assigned.
	names router.Claims[*host]
	// roomy are the hosts with limits on the size of a head of their own, and
	// ceiling the highest of those: a head is read before its host is known.
	roomy   map[string]model.ClientLimits
	ceiling atomic.Pointer[model.ClientLimits]
	// hasOwnDoors is set once any host has had its own rules of entry.
	hasOwnDoors atomic.Bool
}

// host is a compiled model.Host.
type host struct {
	// Host is without its filters and routes.
	*model.Host
	handler exchange.Handler
	// table is for the next version to take routes from. It is nil if the host is closed.
	table *router.Routes[*route]
	// stream is nil unless the host's TLS connections are relayed.
	stream *stream
	// clientAuthorities is not nil if handshakes ask for a certificate.
	clientAuthorities *x509.CertPool
}

func (p *Proxy) hostSet(name string) *hostSet {
	if p.hostSets[name] == nil {
		p.hostSets[name] = &hostSet{roomy: map[string]model.ClientLimits{}}
	}
	return p.hostSets[name]
}

func (p *Proxy) putHost(u *unit, config *model.Host, routes []routeSource, env *env) {
	set := p.hostSet(config.HostSet)
	env.hosts = set
	h := &host{Host: config}
	var err error
	if h.handler, err = h.compile(routes, env); err != nil {
		env.reject(model.Origin{}, err)
		h.handler = closed(err)
	}
	config.Filters = nil

	p.deleteHost(u)
	u.host = h
	p.counts.hosts.Hold(config)
	if err := set.hosts.Put(config, h); err != nil {
		env.reject(model.Origin{}, err)
	}
	for _, name := range config.TLS.Names {
		set.names.Put(name, certificateOwner(name, config), h)
	}
	if config.Trust != nil || config.AllowUnderscores || config.AllowAnyHeader {
		set.hasOwnDoors.Store(true)
	}
	if config.Client.LineBytes > 0 || config.Client.HeaderBytes > 0 {
		set.roomy[config.Name] = config.Client
	}
}

func (h *host) compile(sources []routeSource, env *env) (exchange.Handler, error) {
	if name := h.TLS.ClientAuthorities; name != "" {
		secret, err := env.Secret(name)
		if err != nil {
			return nil, err
		}
		h.clientAuthorities = x509.NewCertPool()
		h.clientAuthorities.AppendCertsFromPEM(secret.Authorities)
	}
	if h.Closed != "" {
		return closed(errors.New(h.Closed)), nil
	}
	if h.Stream != nil {
		relay, err := compileStream(h.Stream, env)
		if err != nil {
			return nil, err
		}
		h.stream = relay
	}
	h.table = compileRoutes(sources, env)
	routes := &routing{table: h.table, fallThrough: h.FallThrough}
	return env.chain(ScopeHost, h.Filters, env.proxy.recorder.routing(sources, routes))
}

func (p *Proxy) deleteHost(u *unit) {
	if u.host == nil {
		return
	}
	set := p.hostSet(u.host.HostSet)
	set.hosts.Delete(u.host.Host)
	p.counts.hosts.Release(u.host.Host)
	for _, name := range u.host.TLS.Names {
		set.names.Delete(name, certificateOwner(name, u.host.Host))
	}
	delete(set.roomy, u.host.Name)
}

// certificateOwner lets a host's own name beat another's alias.
func certificateOwner(name string, of *model.Host) router.Owner {
	if name == of.Name {
		return router.Owner{Name: of.Name}
	}
	return router.Owner{Rank: 1, Name: of.Name}
}

func (s *hostSet) publish() {
	var ceiling *model.ClientLimits
	for _, limits := range s.roomy {
		if ceiling == nil {
			ceiling = &model.ClientLimits{}
		}
		ceiling.LineBytes, ceiling.HeaderBytes = max(ceiling.LineBytes, limits.LineBytes), max(ceiling.HeaderBytes, limits.HeaderBytes)
	}
	s.ceiling.Store(ceiling)
	s.names.Publish()
	s.hosts.Publish()
}

// certified returns the host whose certificate a name gets, or nil.
func (s *hostSet) certified(name []byte) *host {
	h, found := s.names.Get(name)
	if dot := bytes.IndexByte(name, '.'); !found && dot > 0 {
		var wildcard [256]byte
		h, _ = s.names.Get(append(append(wildcard[:0], '*'), name[dot:]...))
	}
	return h
}
