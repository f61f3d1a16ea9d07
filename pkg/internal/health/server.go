// Package health serves a program's probes and metrics: /healthz, /readyz and /metrics.
package health

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

const (
	readTimeout = 10 * time.Second
	idleTimeout = 2 * time.Minute
)

// Server is the handler of the health port. Checks, gatherers and handlers may be added while it serves.
type Server struct {
	// Live decides /healthz. Live and Ready together decide /readyz.
	Live, Ready Checks

	mux          http.ServeMux
	metrics      http.Handler
	shuttingDown atomic.Bool

	mu        sync.Mutex
	gatherers prometheus.Gatherers
}

// NewServer returns a Server whose /metrics has the go_*, process_* and promhttp_* families.
// alias is a second path for /healthz, or empty.
func NewServer(alias string) *Server {
	standard := prometheus.NewRegistry()
	standard.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	s := &Server{gatherers: prometheus.Gatherers{standard}}
	s.Live.Add("shutdown", func() error {
		if s.shuttingDown.Load() {
			return errors.New("the process is shutting down")
		}
		return nil
	})
	// One inconsistent series must not blind the operator to all the others.
	options := promhttp.HandlerOpts{Registry: standard, ErrorHandling: promhttp.ContinueOnError}
	s.metrics = promhttp.InstrumentMetricHandler(standard, promhttp.HandlerFor(prometheus.GathererFunc(s.gather), options))

	live := probe(&s.Live)
	s.mux.Handle("/healthz", live)
	s.mux.Handle("/readyz", probe(&s.Live, &s.Ready))
	s.mux.Handle("/metrics", s.metrics)
	// The alias is the user's text, so it is compared and never read as a pattern.
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != alias {
			http.NotFound(w, r)
			return
		}
		live(w, r)
	})
	return s
}

// Handle serves another pattern of http.ServeMux.
func (s *Server) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// AddGatherer adds families to /metrics.
func (s *Server) AddGatherer(gatherer prometheus.Gatherer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gatherers = append(s.gatherers, gatherer)
}

// Metrics returns the handler of /metrics.
func (s *Server) Metrics() http.Handler { return s.metrics }

// BeginShutdown makes both probes fail from now on, so that balancers stop sending traffic.
func (s *Server) BeginShutdown() { s.shuttingDown.Store(true) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) gather() ([]*dto.MetricFamily, error) {
	s.mu.Lock()
	gatherers := slices.Clone(s.gatherers)
	s.mu.Unlock()
	return gatherers.Gather()
}

// Serve runs a handler for probes, metrics or diagnostics until ctx ends, and then closes the listener.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: readTimeout, IdleTimeout: idleTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Start is Serve on a new listener, in the background, until stop is called. An error in serving goes to fail.
func Start(address string, handler http.Handler, fail func(error)) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := Serve(ctx, listener, handler); err != nil {
			fail(fmt.Errorf("serving on %s: %w", address, err))
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}, nil
}
