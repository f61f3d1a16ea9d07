package telemetry

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/otlptranslator"
	"go.opencensus.io/plugin/runmetrics"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
	grpccredentials "google.golang.org/grpc/credentials"
	clientmetrics "k8s.io/client-go/tools/metrics"
	"k8s.io/client-go/util/workqueue"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/observability/metrics"
	kubemetrics "knative.dev/pkg/observability/metrics/k8s"

	"lintel.dev/lintel/pkg/internal/health"
)

const defaultExportInterval = time.Minute

// meters is the meter provider with its two readers: one is scraped, the other is pushed from.
type meters struct {
	scrape  http.Handler
	scraped atomic.Bool
	pushed  *metric.ManualReader
}

func newMeters(identity *resource.Resource, server *health.Server) (*meters, error) {
	registry := prometheus.NewRegistry()
	scraped, err := otelprometheus.New(
		otelprometheus.WithRegisterer(registry),
		otelprometheus.WithProducer(censusProducer{}),
		otelprometheus.WithoutScopeInfo(),
		otelprometheus.WithTranslationStrategy(otlptranslator.UnderscoreEscapingWithSuffixes),
	)
	if err != nil {
		return nil, err
	}
	m := &meters{scrape: server.Metrics(), pushed: metric.NewManualReader(metric.WithProducer(censusProducer{}))}
	server.AddGatherer(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		if !m.scraped.Load() {
			return nil, nil
		}
		return registry.Gather()
	}))

	provider := metric.NewMeterProvider(metric.WithResource(identity), metric.WithReader(scraped), metric.WithReader(m.pushed))
	otel.SetMeterProvider(provider)
	return m, instrumentLibraries(provider)
}

// instrumentLibraries must run before any work queue is made.
func instrumentLibraries(provider *metric.MeterProvider) error {
	queues, err := kubemetrics.NewWorkqueueMetricsProvider(kubemetrics.WithMeterProvider(provider))
	if err != nil {
		return err
	}
	workqueue.SetProvider(queues)
	controller.SetMetricsProvider(queues)

	requests, err := kubemetrics.NewClientMetricProvider(kubemetrics.WithMeterProvider(provider))
	if err != nil {
		return err
	}
	clientmetrics.Register(clientmetrics.RegisterOpts{RequestLatency: requests.RequestLatencyMetric(), RequestResult: requests.RequestResultMetric()})

	return runmetrics.Enable(runmetrics.RunMetricOptions{EnableCPU: true, EnableMemory: true, UseDerivedCumulative: true})
}

func (m *meters) start(ctx context.Context, to destination[metrics.Config]) (stop func(), err error) {
	switch {
	case to.config.Protocol == metrics.ProtocolPrometheus:
		return m.startScraping(to.config.Endpoint)
	case isOTLP(to.config.Protocol):
		exporter, err := newMetricExporter(ctx, to)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		var pushing sync.WaitGroup
		pushing.Go(func() { m.push(ctx, exporter, cmp.Or(to.config.ExportInterval, defaultExportInterval)) })
		return func() {
			cancel()
			pushing.Wait()
		}, nil
	default:
		return func() {}, nil
	}
}

// startScraping puts the metrics on the health port, and on address too if it is not empty.
func (m *meters) startScraping(address string) (stop func(), err error) {
	stopListening := func() {}
	if address != "" {
		mux := http.NewServeMux()
		mux.Handle("/metrics", m.scrape)
		if stopListening, err = health.Start(address, mux, otel.Handle); err != nil {
			return nil, err
		}
	}
	m.scraped.Store(true)
	return func() {
		m.scraped.Store(false)
		stopListening()
	}, nil
}

// push does the work of the SDK's periodic reader, which cannot be taken off a provider again.
func (m *meters) push(ctx context.Context, exporter metric.Exporter, interval time.Duration) {
	export := func(ctx context.Context) error {
		var collected metricdata.ResourceMetrics
		if err := m.pushed.Collect(ctx, &collected); err != nil {
			return err
		}
		return exporter.Export(ctx, &collected)
	}

	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := export(ctx); err != nil && ctx.Err() == nil {
				otel.Handle(err)
			}
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
			if err := errors.Join(export(last), exporter.Shutdown(last)); err != nil {
				otel.Handle(err)
			}
			cancel()
			return
		}
	}
}

func newMetricExporter(ctx context.Context, to destination[metrics.Config]) (metric.Exporter, error) {
	if to.config.Protocol == metrics.ProtocolGRPC {
		options := []otlpmetricgrpc.Option{otlpmetricgrpc.WithEndpointURL(to.config.Endpoint)}
		if to.tls != nil {
			options = append(options, otlpmetricgrpc.WithTLSCredentials(grpccredentials.NewTLS(to.tls)))
		}
		return otlpmetricgrpc.New(ctx, options...)
	}
	options := []otlpmetrichttp.Option{otlpmetrichttp.WithEndpointURL(withDefaultPath(to.config.Endpoint, "/v1/metrics"))}
	if to.tls != nil {
		options = append(options, otlpmetrichttp.WithTLSClientConfig(to.tls.Clone()))
	}
	return otlpmetrichttp.New(ctx, options...)
}

// withDefaultPath gives OTLP's standard path to an endpoint that has none.
func withDefaultPath(endpoint, path string) string {
	if parsed, err := url.Parse(endpoint); err == nil && parsed.Path == "" {
		return parsed.JoinPath(path).String()
	}
	return endpoint
}
