package sharedmain

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"knative.dev/pkg/injection"

	"lintel.dev/lintel/pkg/internal/health"
)

// Process is one run of a program: its probes, its goroutines and its first error.
// Its methods may be called before Run, and from constructors by way of FromContext.
type Process struct {
	name   string
	config *Config
	health *health.Server
	// phase says what the process waits for until it has started.
	phase   phase
	started chan struct{}
	failed  chan error

	mu      sync.Mutex
	spawn   func(task) // nil until the context of the tasks is complete
	waiting []task
}

type task struct {
	name string
	run  func(context.Context) error
}

// New returns a Process that is not running yet. The name is its component in config-logging and in its Leases' names.
func New(name string, config *Config) *Process {
	p := &Process{
		name:    name,
		config:  config,
		health:  config.Health,
		started: make(chan struct{}),
		failed:  make(chan error, 1),
	}
	if p.health == nil {
		p.health = health.NewServer(config.HealthPath)
	}
	p.phase.set("starting")
	p.AddReadyCheck("started", p.phase.check)
	return p
}

type processKey struct{}

// FromContext returns the Process whose constructor or task was given ctx.
func FromContext(ctx context.Context) *Process { return ctx.Value(processKey{}).(*Process) }

// Go runs a task as soon as the API server has answered, which may be before the informers have synced.
// The task's context has the logger and the injected clients, and the task must return when it ends.
// An error or a panic stops the process.
func (p *Process) Go(name string, run func(context.Context) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spawn == nil {
		p.waiting = append(p.waiting, task{name, run})
		return
	}
	p.spawn(task{name, run})
}

// Fail stops the process, and makes Run return err unless another error came first.
// It is for constructors, which cannot return one.
func (p *Process) Fail(err error) {
	select {
	case p.failed <- err:
	default:
	}
}

// AddReadyCheck makes /readyz fail, under the given name, while check returns an error. A check must not block.
func (p *Process) AddReadyCheck(name string, check func() error) { p.health.Ready.Add(name, check) }

// AddLiveCheck is AddReadyCheck for /healthz as well.
func (p *Process) AddLiveCheck(name string, check func() error) { p.health.Live.Add(name, check) }

// Handle serves a pattern of http.ServeMux on the health port.
func (p *Process) Handle(pattern string, handler http.Handler) { p.health.Handle(pattern, handler) }

// AddGatherer adds families to /metrics, whatever config-observability says.
func (p *Process) AddGatherer(gatherer prometheus.Gatherer) { p.health.AddGatherer(gatherer) }

// Run runs the constructors' controllers until ctx ends or anything fails, and returns the first error
// once all has stopped and the Leases are released. A constructor may return nil if it has only tasks to run.
func (p *Process) Run(ctx context.Context, constructors ...injection.ControllerConstructor) error {
	if p.config.Health == nil {
		// Probes are answered until everything else has stopped.
		address := net.JoinHostPort(p.config.HealthHost, strconv.Itoa(p.config.HealthPort))
		stopProbes, err := health.Start(address, p.health, p.Fail)
		if err != nil {
			return fmt.Errorf("opening the health port (see --healthz-port): %w", err)
		}
		defer stopProbes()
	}

	running, stop := context.WithCancel(context.WithValue(context.WithoutCancel(ctx), processKey{}, p))
	defer stop()
	group, running := errgroup.WithContext(running)
	group.Go(func() error {
		err := p.awaitEnd(ctx, running)
		if err == nil {
			stop()
		}
		return err
	})
	group.Go(func() error {
		return runTask(running, task{"starting", func(ctx context.Context) error { return p.start(ctx, group, constructors) }})
	})
	return group.Wait()
}

// awaitEnd returns when it is time to stop everything.
func (p *Process) awaitEnd(signal, running context.Context) error {
	defer p.health.BeginShutdown()
	signalled := signal.Done()
	var delayed <-chan time.Time
	for {
		select {
		case err := <-p.failed:
			return err
		case <-running.Done():
			return nil
		case <-delayed:
			return nil
		case <-signalled:
			p.health.BeginShutdown()
			signalled, delayed = nil, time.After(p.config.ShutdownDelay)
		}
	}
}

// startTasks runs the tasks given so far, and all later ones, with ctx.
func (p *Process) startTasks(ctx context.Context, group *errgroup.Group) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spawn = func(t task) { group.Go(func() error { return runTask(ctx, t) }) }
	for _, t := range p.waiting {
		p.spawn(t)
	}
	p.waiting = nil
}

func runTask(ctx context.Context, t task) error {
	err := recovered(func() error { return t.run(ctx) })
	if err == nil || ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return fmt.Errorf("%s: %w", t.name, err)
}

// recovered calls f, and returns its panic as an error.
func recovered(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return f()
}

// phase is a readiness check that passes once it is set to "".
type phase struct {
	mu   sync.Mutex
	text string
}

func (p *phase) set(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = text
}

func (p *phase) check() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.text == "" {
		return nil
	}
	return errors.New(p.text)
}
