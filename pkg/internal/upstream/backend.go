package upstream

import (
	"cmp"
	"net/netip"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/model"
)

// Backend follows one backend of the model through its changes.
type Backend struct {
	name    string
	manager *Manager
	state   atomic.Pointer[backendState]
	// turn is kept across changes, so that churn favours no endpoint.
	turn atomic.Uint64

	// These belong to the manager's lock.
	config *model.Backend
	users  int
}

type backendState struct {
	label     string
	endpoints []*endpoint
	balancer  balancer
	// destination names the Service to a sidecar.
	destination []byte
}

// alone returns a backend of one endpoint, which the manager does not know.
func alone(target *endpoint) *Backend {
	endpoints, backend := []*endpoint{target}, &Backend{}
	backend.state.Store(&backendState{endpoints: endpoints, balancer: roundRobin{endpoints: endpoints}})
	return backend
}

// Available reports whether the backend has any endpoint.
func (b *Backend) Available() bool { return len(b.state.Load().endpoints) > 0 }

// Label is what logs and metrics show for the backend.
func (b *Backend) Label() string { return b.state.Load().label }

// Endpoints returns the addresses that are in use.
func (b *Backend) Endpoints() []string {
	var addresses []string
	for _, target := range b.state.Load().endpoints {
		addresses = append(addresses, target.address)
	}
	return addresses
}

// update keeps the endpoints that stay, with their health and connections.
func (b *Backend) update(config *model.Backend, zone string) {
	if b.config = config; config == nil {
		config = &model.Backend{}
	}
	leaving := map[directKey]*endpoint{}
	if last := b.state.Load(); last != nil {
		for _, target := range last.endpoints {
			leaving[directKey{target.address, target.guarded}] = target
		}
	}
	addresses := config.Endpoints
	if local := config.Zones[zone]; len(local) > 0 {
		addresses = local
	}
	state := &backendState{label: cmp.Or(config.Label, b.name), destination: b.manager.sidecar.destinationOf(config)}
	for _, address := range addresses {
		_, notAnAddress := netip.ParseAddrPort(address)
		key := directKey{address, config.Tenant || notAnAddress != nil}
		target := leaving[key]
		if delete(leaving, key); target == nil {
			target = newEndpoint(b.manager, address, key.guarded)
		}
		target.watch(config.HealthCheck)
		state.endpoints = append(state.endpoints, target)
	}
	state.balancer = newBalancer(config.Balancing, state, &b.turn)
	b.state.Store(state)
	for _, target := range leaving {
		target.retire()
	}
}

func (b *Backend) retire() {
	for _, target := range b.state.Load().endpoints {
		target.retire()
	}
}
