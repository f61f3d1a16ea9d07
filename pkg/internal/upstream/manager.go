// Package upstream carries requests to backends: it picks an endpoint, keeps
// connections for reuse, and tries again where that is safe.
package upstream

import (
	"sync"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/model"
)

// maxDirectTargets bounds the endpoints kept for URLs, whose hosts may come
// from a request.
const maxDirectTargets = 1024

// Manager owns the backends. Their health and connections outlive any change
// to routes.
type Manager struct {
	settings atomic.Pointer[model.Settings]
	sidecar  *Sidecar

	mu       sync.Mutex
	zone     string
	backends map[string]*Backend
	direct   map[directKey]*endpoint
}

type directKey struct {
	address string
	guarded bool
}

// NewManager returns a manager with no backends and default settings.
func NewManager(sidecar *Sidecar) *Manager {
	m := &Manager{sidecar: sidecar, backends: map[string]*Backend{}, direct: map[directKey]*endpoint{}}
	m.settings.Store(&model.Settings{})
	return m
}

// Configure applies the settings to all later connections.
func (m *Manager) Configure(settings *model.Settings) { m.settings.Store(settings) }

// SetZone says where this proxy runs, for backends that have zones.
func (m *Manager) SetZone(zone string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.zone = zone
	for _, backend := range m.backends {
		if config := backend.config; config != nil && len(config.Zones) > 0 {
			backend.update(config, zone)
		}
	}
}

// Put creates or changes a backend.
func (m *Manager) Put(config *model.Backend) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.backend(config.Name).update(config, m.zone)
}

// Delete takes a backend's endpoints away. One that no route uses any more
// keeps them for the requests that are still on their way to it.
func (m *Manager) Delete(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if backend := m.backends[name]; backend != nil {
		if backend.config = nil; backend.users > 0 {
			backend.update(nil, m.zone)
		}
		m.dropIfUnused(backend)
	}
}

// Acquire returns the backend of a name, which need not exist yet.
func (m *Manager) Acquire(name string) *Backend {
	m.mu.Lock()
	defer m.mu.Unlock()
	backend := m.backend(name)
	backend.users++
	return backend
}

// Release undoes one Acquire.
func (m *Manager) Release(backend *Backend) {
	m.mu.Lock()
	defer m.mu.Unlock()
	backend.users--
	m.dropIfUnused(backend)
}

// Close closes the idle connections, and each other one as it is done with.
func (m *Manager) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, backend := range m.backends {
		backend.retire()
	}
	for _, target := range m.direct {
		target.retire()
	}
}

func (m *Manager) backend(name string) *Backend {
	backend := m.backends[name]
	if backend == nil {
		backend = &Backend{name: name, manager: m}
		backend.update(nil, m.zone)
		m.backends[name] = backend
	}
	return backend
}

func (m *Manager) dropIfUnused(backend *Backend) {
	if backend.users == 0 && backend.config == nil {
		delete(m.backends, backend.name)
		backend.retire()
	}
}

func (m *Manager) directEndpoint(key directKey) *endpoint {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.direct[key]; known != nil {
		return known
	}
	for other, target := range m.direct {
		if len(m.direct) < maxDirectTargets {
			break
		}
		target.retire()
		delete(m.direct, other)
	}
	m.direct[key] = newEndpoint(m, key.address, key.guarded)
	return m.direct[key]
}
