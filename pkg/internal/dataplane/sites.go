package dataplane

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/model"
)

var errMisdirected = errors.New("the connection was opened for a name that another listener serves")

// sites are the sets of hosts behind a port: those of the listeners that joined
// it, and last its own.
type sites struct {
	current atomic.Pointer[[]*hostSet]
}

func (s *sites) sets() []*hostSet { return *s.current.Load() }

// joinListeners gives each port its sets of hosts.
func (p *Proxy) joinListeners() {
	joined := map[string][]*hostSet{}
	for _, name := range slices.Sorted(maps.Keys(p.listeners)) {
		if config := p.listeners[name].service.Load(); config.Joins != "" {
			joined[config.Joins] = append(joined[config.Joins], config.hosts)
		}
	}
	for name, l := range p.listeners {
		l.sites.current.Store(new(append(joined[name], l.service.Load().hosts)))
	}
}

// find returns the first host that has the name, or else the first catch-all, or nil.
func (s *sites) find(name []byte) (best *host, err error) {
	for _, set := range s.sets() {
		h, found, err := set.hosts.Find(name, 0)
		if err != nil || found && h.Name != model.CatchAll {
			return h, err
		}
		if found && best == nil {
			best = h
		}
	}
	return best, nil
}

// behind returns the port's own host for a name, which gets the requests that
// those who joined leave. It is nil if nobody joined.
func (s *sites) behind(name []byte) *host {
	sets := s.sets()
	if len(sets) == 1 {
		return nil
	}
	h, _, _ := sets[len(sets)-1].hosts.Find(name, 0)
	return h
}

// Serve hands a request to its host, or the next while they fall through.
// Catch-alls come last, so that one which joined does not take every host behind it.
func (s *sites) Serve(x *exchange.Exchange) {
	if x.Answered() && !x.Rerouted() {
		return
	}
	type site struct {
		set  *hostSet
		host *host
	}
	catchAlls := make([]site, 0, 4)
	for _, set := range s.sets() {
		for skip := 0; ; skip++ {
			h, found, err := set.hosts.Find(x.Request.Host, skip)
			if err != nil {
				x.Fail(http.StatusInternalServerError, err)
				return
			}
			if !found {
				break
			}
			if h.Name == model.CatchAll {
				catchAlls = append(catchAlls, site{set, h})
			} else if set.serve(x, h); x.Answered() {
				return
			}
		}
	}
	for _, last := range catchAlls {
		if last.set.serve(x, last.host); x.Answered() {
			return
		}
	}
	x.Refuse(http.StatusNotFound)
}

func (s *hostSet) serve(x *exchange.Exchange, h *host) {
	x.HostName = h.Name
	if h.Client != (model.ClientLimits{}) && !x.Internal {
		x.Limits = new(over(h.Client, *x.Limits))
	}
	switch {
	case h.TLS.Realm != "" && x.Conn.TLS != nil && !s.opened(x.Conn, h):
		x.Fail(http.StatusMisdirectedRequest, errMisdirected)
	case s.ceiling.Load() == nil || x.Internal || !refuseOversized(x):
		h.handler.Serve(x)
	}
}

// opened reports whether a connection's handshake was one for the host's realm.
func (s *hostSet) opened(conn *exchange.Conn, h *host) bool {
	named, found, _ := s.hosts.Find(bytes.ToLower([]byte(conn.TLS.ServerName)), 0)
	// A connection may be older than the demand for a certificate.
	return found && named.TLS.Realm == h.TLS.Realm && (!h.TLS.RequireClient || len(conn.TLS.VerifiedChains) > 0)
}

// refuseOversized holds a head that was read under the ceiling to the limits of
// its own host.
func refuseOversized(x *exchange.Exchange) bool {
	if len(x.Request.Target) > x.Limits.LineBytes {
		x.Fail(http.StatusRequestURITooLong, http1.ErrLineTooLong)
		return true
	}
	total := len(x.Request.Target)
	for _, field := range x.Request.Header.Fields() {
		size := len(field.Name) + len(field.Value)
		joined := x.Request.Proto == "HTTP/2.0" && field.Is("Cookie")
		if total += size; size > x.Limits.LineBytes && !joined || total > x.Limits.HeaderBytes {
			x.Fail(http.StatusBadRequest, http1.ErrHeaderTooLarge)
			return true
		}
	}
	return false
}
