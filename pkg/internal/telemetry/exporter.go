// Package telemetry exports a control-plane process's metrics, traces and profiles as config-observability says.
//
// Instruments keep the provider that made them, so the providers live as long as the process,
// and a change of configuration replaces only what is attached to them.
package telemetry

import (
	"context"
	"crypto/tls"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/observability/metrics"
	"knative.dev/pkg/observability/resource"
	"knative.dev/pkg/observability/tracing"

	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/pkg/internal/profiling"
)

const (
	// recheckInterval is how soon a renewed Secret is noticed, and a part that could not start is tried again.
	recheckInterval = 10 * time.Second
	// flushTimeout bounds the last export to an endpoint that is being left.
	flushTimeout = 5 * time.Second
)

// Options are what an Exporter needs from its process.
type Options struct {
	// Health serves the metrics for Prometheus.
	Health *health.Server
	// Secrets are those of the system namespace.
	Secrets corev1client.SecretInterface
	// ProfilerAddress is listened on while profiling is enabled.
	ProfilerAddress string
	// Profiling counts when the Config leaves it unset.
	Profiling bool
}

// Exporter owns OpenTelemetry's global providers.
type Exporter struct {
	options Options
	meters  *meters
	tracers *tracers

	mu      sync.Mutex
	config  *Config
	changed chan struct{}

	credentials credentials
	metricsPart part[destination[metrics.Config]]
	tracingPart part[destination[tracing.Config]]
	profilePart part[profiler]
}

// destination is all that decides where a signal goes.
type destination[C comparable] struct {
	config C
	// tls is nil for the system's roots, and is the same pointer until the Secret changes.
	tls *tls.Config
}

type profiler struct{ enabled, contention bool }

// New installs the global providers. They export nothing until Configure and Run are called.
func New(component string, options Options) (*Exporter, error) {
	identity := resource.Default(component)
	meters, err := newMeters(identity, options.Health)
	if err != nil {
		return nil, err
	}
	return &Exporter{options: options, meters: meters, tracers: newTracers(identity), changed: make(chan struct{}, 1)}, nil
}

// Configure makes config the one to follow. It does not block.
func (e *Exporter) Configure(config *Config) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.config = config
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

// Run follows the configuration until ctx ends, and then flushes what is left.
// A failure to export is logged and tried again; it is never a reason to stop routing.
func (e *Exporter) Run(ctx context.Context) error {
	logger := logging.FromContext(ctx)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warnw("Could not export", zap.Error(err)) }))
	defer e.profilePart.close()
	defer e.tracingPart.close()
	defer e.metricsPart.close()

	recheck := time.NewTicker(recheckInterval)
	defer recheck.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-e.changed:
		case <-recheck.C:
		}
		e.mu.Lock()
		config := e.config
		e.mu.Unlock()
		if config != nil {
			e.apply(ctx, config)
		}
	}
}

func (e *Exporter) apply(ctx context.Context, config *Config) {
	logger := logging.FromContext(ctx)
	secure, err := e.credentials.load(ctx, e.options.Secrets, config.TLSSecret)
	metricsTo := destination[metrics.Config]{config.Metrics, secure}
	tracesTo := destination[tracing.Config]{config.Tracing, secure}
	if err != nil {
		logger.Errorw("Could not read the Secret of "+tlsSecretKey, "secret", config.TLSSecret, zap.Error(err))
	}
	// Nothing is sent without the trust and the identity that the operator asked for.
	if config.TLSSecret != "" && secure == nil {
		if isOTLP(config.Metrics.Protocol) {
			metricsTo.config = metrics.DefaultConfig()
		}
		if isOTLP(config.Tracing.Protocol) {
			tracesTo.config = tracing.DefaultConfig()
		}
	}
	enabled := config.Profiling == Enabled || config.Profiling == "" && e.options.Profiling
	profile := profiler{enabled: enabled, contention: enabled && config.Contention == Enabled}

	// What is started outlives ctx for as long as its last export takes.
	ctx = context.WithoutCancel(ctx)
	e.metricsPart.become(ctx, metricsTo, e.meters.start, logger.With("signal", "metrics", "protocol", metricsTo.config.Protocol))
	e.tracingPart.become(ctx, tracesTo, e.tracers.start, logger.With("signal", "traces", "protocol", tracesTo.config.Protocol))
	e.profilePart.become(ctx, profile, e.startProfiler, logger.With("signal", "profiles", "enabled", profile.enabled, "contention", profile.contention))
}

func isOTLP(protocol string) bool {
	return protocol == metrics.ProtocolGRPC || protocol == metrics.ProtocolHTTPProtobuf
}

func (e *Exporter) startProfiler(_ context.Context, want profiler) (func(), error) {
	if !want.enabled {
		return func() {}, nil
	}
	stop, err := health.Start(e.options.ProfilerAddress, profiling.Handler(), otel.Handle)
	if err != nil {
		return nil, err
	}
	profiling.SetContention(want.contention)
	return func() {
		profiling.SetContention(false)
		stop()
	}, nil
}

// part is something that runs with one value of its settings, and is restarted for another.
type part[S comparable] struct {
	settings S
	stop     func() // nil while not running
}

func (p *part[S]) become(ctx context.Context, settings S, start func(context.Context, S) (func(), error), logger *zap.SugaredLogger) {
	if p.stop != nil && p.settings == settings {
		return
	}
	p.close()
	stop, err := start(ctx, settings)
	if err != nil {
		logger.Errorw("Could not apply config-observability", zap.Error(err))
		return
	}
	p.settings, p.stop = settings, stop
	logger.Info("Applied config-observability")
}

func (p *part[S]) close() {
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
}
