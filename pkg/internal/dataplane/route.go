package dataplane

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
	"lintel.dev/lintel/pkg/internal/upstream"
)

const maxReroutes = 10

var errRerouteLoop = errors.New("the request was rerouted in a loop")

// routing chooses among a host's routes, and again if one reroutes.
type routing struct {
	table       *router.Routes[*route]
	fallThrough bool
}

func (r *routing) Serve(x *exchange.Exchange) {
	for range maxReroutes + 1 {
		name := x.NamedRoute()
		if x.Rerouted() || x.Internal {
			x.Response.Reset()
			x.Outbound.Reset()
			x.Request.RewindBody()
		}
		chosen, err := r.choose(x, name)
		switch {
		case err != nil:
			x.Fail(http.StatusInternalServerError, err)
		case chosen == nil && r.fallThrough:
		case chosen == nil || chosen.internal && !x.Internal:
			x.Refuse(http.StatusNotFound)
		default:
			x.Route, x.Upstream.Name, x.Upstream.Alternative = &chosen.origin, "", ""
			if chosen.first != nil {
				x.Upstream.Name = chosen.first.Label()
			}
			chosen.handler.Serve(x)
		}
		if !x.Rerouted() {
			return
		}
	}
	x.Fail(http.StatusInternalServerError, errRerouteLoop)
}

func (r *routing) choose(x *exchange.Exchange, name string) (chosen *route, err error) {
	if name != "" {
		if chosen, _ = r.table.Named(name); chosen == nil {
			return nil, fmt.Errorf("the host has no route named %s", name)
		}
		return chosen, nil
	}
	for table := r.table; table != nil; table = chosen.nested {
		inner, found, err := table.Match(x)
		if !found {
			return chosen, err
		}
		chosen = inner
	}
	return chosen, nil
}

// backendChoice ends a route's filters.
type backendChoice struct {
	backends []weighted
	total    uint64
}

type weighted struct {
	name string
	// upTo is the sum of the weights so far.
	upTo    uint64
	backend *upstream.Backend
	handler exchange.Handler
}

func (c *backendChoice) add(use model.RouteBackend, backend *upstream.Backend, handler exchange.Handler) {
	c.total += uint64(use.Weight)
	c.backends = append(c.backends, weighted{use.Name, c.total, backend, handler})
}

func (c *backendChoice) Serve(x *exchange.Exchange) {
	if len(c.backends) == 0 {
		x.Refuse(http.StatusNotFound)
		return
	}
	index := c.pick(x.Outbound.Backend)
	if index < 0 {
		x.Fail(http.StatusInternalServerError, fmt.Errorf("the route has no backend %s", x.Outbound.Backend))
		return
	}
	if index > 0 {
		x.Upstream.Alternative = c.backends[index].backend.Label()
	}
	c.backends[index].handler.Serve(x)
}

func (c *backendChoice) pick(name string) int {
	if name == "" && c.total == 0 {
		return 0
	}
	draw := rand.Uint64N(max(c.total, 1)) //nolint:gosec // spreads load; no secret
	for i := range c.backends {
		if c.backends[i].name == name || name == "" && draw < c.backends[i].upTo {
			return i
		}
	}
	return -1
}
