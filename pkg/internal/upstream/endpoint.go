package upstream

import (
	"sync"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/silence"
)

// An endpoint that refused this many connects in a row is passed over for a
// while, as long as another is left.
const (
	ejectAfter = 2
	ejectFor   = 5 * time.Second
)

// endpoint is one address, with what is known of it and the connections to it.
type endpoint struct {
	address string
	// guarded endpoints were named by a tenant.
	guarded bool
	manager *Manager

	failures     atomic.Int32
	ejectedUntil atomic.Int64
	// unhealthy is the verdict of checker, which belongs to the manager's lock.
	unhealthy atomic.Bool
	checker   *checker
	latency   latency

	mu      sync.Mutex
	retired bool
	idle    map[tlsIdentity]*idleConns
	http2   map[tlsIdentity]*http2Pool
	// reaper was last set to reapPause.
	reaper    *time.Timer
	reapPause time.Duration
}

func newEndpoint(manager *Manager, address string, guarded bool) *endpoint {
	return &endpoint{address: address, guarded: guarded, manager: manager}
}

func (e *endpoint) ejected() bool {
	until := e.ejectedUntil.Load()
	return e.unhealthy.Load() || until != 0 && silence.Now() < time.Duration(until)
}

func (e *endpoint) connectFailed() {
	if e.failures.Add(1) >= ejectAfter {
		e.ejectedUntil.Store(int64(silence.Now() + ejectFor))
	}
}

func (e *endpoint) connected() {
	e.failures.Store(0)
	e.ejectedUntil.Store(0)
}

// retire lets requests in flight finish, and keeps no connection after them.
func (e *endpoint) retire() {
	e.watch(nil)
	e.mu.Lock()
	e.retired = true
	pools := e.http2
	e.http2 = nil
	e.mu.Unlock()
	for _, pool := range pools {
		pool.release()
	}
	e.reap()
}
