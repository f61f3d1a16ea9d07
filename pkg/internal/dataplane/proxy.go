// Package dataplane is the proxy: it compiles the model's resources, swaps
// them in atomically, and serves its listeners. Sockets, connections, pools
// and the state of filters outlive every change.
package dataplane

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"lintel.dev/lintel/pkg/internal/downstream"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
	"lintel.dev/lintel/pkg/internal/upstream"
)

const defaultDrainTimeout = 4 * time.Minute

// Each kind of complaint about requests is logged this often a second, and then
// once in every so many.
const (
	complaintsPerSecond = 10
	complaintsSampled   = 1000
)

// Options belong to the process; all else comes from the model.
type Options struct {
	Logger *zap.Logger
	// Address, if valid, is the only one that listeners bind.
	Address netip.Addr
	// ShutdownGrace is how long the proxy serves on, unready, once told to stop.
	ShutdownGrace time.Duration
	// Stdout takes the access log, and defaults to the process's.
	Stdout io.Writer
	// Sidecar is set in a pod that Linkerd has injected in ingress mode.
	Sidecar *upstream.Sidecar
}

// Proxy is a model.Receiver that serves what it receives. It binds its listeners
// as soon as it has a snapshot.
type Proxy struct {
	options Options
	// complaints is the logger for what a request can cause.
	complaints *zap.Logger
	registry   *prometheus.Registry
	// recorder is set in a proxy that only explains.
	recorder *recorder

	upstream     *upstream.Manager
	sessions     downstream.Sessions
	counts       counters
	global       atomic.Pointer[global]
	certificates router.Claims[*certificate]
	tickets      ticketKeys
	loads        atomic.Pointer[filter.Loads]
	readiness    atomic.Pointer[error]

	// mu orders changes. No request takes it.
	mu        sync.Mutex
	stage     stage
	units     map[model.Key]*unit
	rejected  map[model.Key][]model.Rejection
	digests   map[model.Key]uint64
	secrets   map[string]*model.Secret
	readers   map[string]map[model.Key]struct{}
	shared    sharedState
	actions   map[actionKey]*action
	hostSets  map[string]*hostSet
	listeners map[string]*listener
}

type stage int

const (
	starting stage = iota
	serving
	// leaving proxies serve on, unready; stopped ones accept nothing new.
	leaving
	stopped
)

var (
	errNoSnapshot = errors.New("no configuration has been loaded yet")
	errLeaving    = errors.New("shutting down")
)

// New returns a proxy with no configuration.
func New(options Options) *Proxy {
	options.Logger = cmp.Or(options.Logger, zap.NewNop())
	options.Stdout = cmp.Or[io.Writer](options.Stdout, os.Stdout)
	p := &Proxy{
		options: options, registry: prometheus.NewRegistry(), upstream: upstream.NewManager(options.Sidecar),
		units: map[model.Key]*unit{}, secrets: map[string]*model.Secret{}, readers: map[string]map[model.Key]struct{}{},
		rejected: map[model.Key][]model.Rejection{}, digests: map[model.Key]uint64{}, shared: sharedState{logger: options.Logger, values: map[any]*sharedValue{}},
		actions: map[actionKey]*action{}, hostSets: map[string]*hostSet{}, listeners: map[string]*listener{},
	}
	p.complaints = options.Logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, time.Second, complaintsPerSecond, complaintsSampled)
	}))
	p.registry.MustRegister(collector{p})
	p.loads.Store(&filter.Loads{})
	p.readiness.Store(&errNoSnapshot)
	p.putSettings(&model.Settings{}, p.newEnv(model.Key{}))
	return p
}

// Run returns once ctx has ended and the proxy has drained: it serves on for
// the grace period, stops accepting, and waits for open requests.
func (p *Proxy) Run(ctx context.Context) error {
	<-ctx.Done()
	p.enter(leaving)
	p.sessions.Leave()
	time.Sleep(p.options.ShutdownGrace)
	p.stop(cmp.Or(p.global.Load().DrainTimeout, defaultDrainTimeout))
	return nil
}

// Close stops at once, and cuts what is open.
func (p *Proxy) Close() { p.stop(0) }

func (p *Proxy) stop(drainTimeout time.Duration) {
	p.enter(stopped)
	if cut := p.sessions.Drain(drainTimeout); cut > 0 && drainTimeout > 0 {
		p.options.Logger.Warn("Cut the connections that outlasted the drain", zap.Int("connections", cut))
	}
	p.upstream.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shared.closeAll()
}

func (p *Proxy) enter(next stage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stage = max(p.stage, next)
	p.readiness.Store(&errLeaving)
	if p.stage == stopped {
		for _, l := range p.listeners {
			l.unbind()
		}
	}
}

// Ready returns nil while the proxy has a whole configuration, listens on its
// HTTP and HTTPS ports, and has not been told to stop.
func (p *Proxy) Ready() error { return *p.readiness.Load() }

// Gatherer has the proxy's metrics, and those of its filters.
func (p *Proxy) Gatherer() prometheus.Gatherer { return p.registry }

// SetZone says where the proxy runs, for backends that prefer near endpoints.
func (p *Proxy) SetZone(zone string) { p.upstream.SetZone(zone) }

// Addr returns where a listener is bound, or nil.
func (p *Proxy) Addr(listener string) net.Addr {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.listeners[listener]; l != nil && len(l.sockets) > 0 {
		return l.sockets[0].addr
	}
	return nil
}

// Rejections returns all that stand now, in order of their keys.
func (p *Proxy) Rejections() []model.Rejection {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all []model.Rejection
	for _, rejections := range p.rejected {
		all = append(all, rejections...)
	}
	slices.SortStableFunc(all, func(a, b model.Rejection) int { return a.Key.Compare(b.Key) })
	return all
}
