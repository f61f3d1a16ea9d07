// Package filter is the contract between the proxy and its features. Each
// feature is a package below this one, and a line in package chain's list.
package filter

import (
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// Config is a filter's configuration: plain data that travels as JSON.
type Config interface {
	model.FilterConfig
	// Build does all the work that can be done before a request arrives. An
	// error closes what the filter stands on: a route, a host or the proxy.
	Build(env Env, next exchange.Handler) (exchange.Handler, error)
}

// Env is what the proxy offers a filter while it is being built.
type Env interface {
	// Secret returns a secret of the model. The filter is built again when that
	// secret changes.
	Secret(name string) (*model.Secret, error)
	// Backend returns a live view of a backend.
	Backend(name string) Backend
	// Forward returns a handler that sends an exchange to a backend.
	Forward(backend string, transport model.Transport) (exchange.Handler, error)
	// Direct returns a handler that sends an exchange where Outbound.SetURL
	// aimed it; transport.TLS says how an https URL is opened. Unless the
	// operator named the target, it may not be local to the proxy.
	Direct(transport model.Transport, namedBy Author) (exchange.Handler, error)
	// Chain builds a list of filters that a filter's configuration holds.
	Chain(filters []model.Filter, last exchange.Handler) (exchange.Handler, error)
	// Certified reports, at any time, whether a host has a certificate assigned.
	Certified(host []byte) bool
	// Connections counts the clients' connections, at any time.
	Connections() Connections
	// Loads counts the changes of configuration, at any time.
	Loads() Loads
	// DryRun is set when the proxy only explains requests. Handlers from Forward
	// and Direct then send nothing, and neither may the filter.
	DryRun() bool

	Logger() *zap.Logger
	// Stdout is where logs for standard output go.
	Stdout() io.Writer
	Metrics() prometheus.Registerer
	// Share is what Shared is made of.
	Share(key any, create func() (any, error)) (any, error)
}

// Backend follows a backend as its endpoints change.
type Backend interface {
	// Available reports whether it has any endpoint.
	Available() bool
}

// Author is who wrote a piece of configuration.
type Author bool

// Tenants write routes; the operator writes the settings.
const (
	Tenant   Author = false
	Operator Author = true
)

// Connections are the figures of nginx's status page.
type Connections struct {
	Accepted, Requests int64
	// Active connections are Reading a request, Writing a response or Waiting.
	Active, Reading, Writing, Waiting int64
}

// Loads are changes to more than endpoints and secrets: those for which nginx
// would reload. One with any rejection has failed.
type Loads struct {
	Succeeded, Failed int64
	LastOK            bool
	LastSuccess       time.Time
	// Hash is equal on proxies that have loaded the same.
	Hash uint64
}

// Drainer is shared state whose end may wait on a peer. It is drained in the
// background, so that it holds up no change of configuration.
type Drainer interface {
	Drain() error
}

// Shared returns the state that filters keep under a key, such as a limiter or
// a cache, and creates it if need be. It outlives any change of configuration
// in which some filter still asks for it. After that it is ended, if it is a
// Drainer or an io.Closer, though requests in flight may still be using it.
//
// The key should be of a struct type that is the filter's own.
func Shared[K comparable, V any](env Env, key K, create func() (V, error)) (V, error) {
	shared, err := env.Share(key, func() (any, error) { return create() })
	value, _ := shared.(V)
	return value, err
}
