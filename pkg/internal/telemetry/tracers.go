package telemetry

import (
	"context"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	grpccredentials "google.golang.org/grpc/credentials"
	"knative.dev/pkg/observability/tracing"
)

// tracers is the tracer provider, and its sampler too, so that the rate can change.
type tracers struct {
	provider *trace.TracerProvider
	sampler  atomic.Pointer[trace.Sampler]
}

func newTracers(identity *resource.Resource) *tracers {
	t := &tracers{}
	t.sample(trace.NeverSample())
	t.provider = trace.NewTracerProvider(trace.WithResource(identity), trace.WithSampler(t))
	otel.SetTracerProvider(t.provider)
	otel.SetTextMapPropagator(tracing.DefaultTextMapPropagator())
	return t
}

func (t *tracers) sample(sampler trace.Sampler) { t.sampler.Store(&sampler) }

func (t *tracers) ShouldSample(parameters trace.SamplingParameters) trace.SamplingResult {
	return (*t.sampler.Load()).ShouldSample(parameters)
}

func (t *tracers) Description() string { return (*t.sampler.Load()).Description() }

func (t *tracers) start(ctx context.Context, to destination[tracing.Config]) (stop func(), err error) {
	if to.config.Protocol == tracing.ProtocolNone {
		return func() {}, nil
	}
	exporter, err := newSpanExporter(ctx, to)
	if err != nil {
		return nil, err
	}
	processor := trace.NewBatchSpanProcessor(exporter, trace.WithExportTimeout(flushTimeout))
	t.provider.RegisterSpanProcessor(processor)
	t.sample(trace.ParentBased(trace.TraceIDRatioBased(to.config.SamplingRate)))

	return func() {
		t.sample(trace.NeverSample())
		// Unregistering would flush too, but with no deadline.
		last, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		if err := processor.Shutdown(last); err != nil {
			otel.Handle(err)
		}
		t.provider.UnregisterSpanProcessor(processor)
	}, nil
}

func newSpanExporter(ctx context.Context, to destination[tracing.Config]) (trace.SpanExporter, error) {
	switch to.config.Protocol {
	case tracing.ProtocolGRPC:
		options := []otlptracegrpc.Option{otlptracegrpc.WithEndpointURL(to.config.Endpoint)}
		if to.tls != nil {
			options = append(options, otlptracegrpc.WithTLSCredentials(grpccredentials.NewTLS(to.tls)))
		}
		return otlptracegrpc.New(ctx, options...)
	case tracing.ProtocolHTTPProtobuf:
		options := []otlptracehttp.Option{otlptracehttp.WithEndpointURL(withDefaultPath(to.config.Endpoint, "/v1/traces"))}
		if to.tls != nil {
			options = append(options, otlptracehttp.WithTLSClientConfig(to.tls.Clone()))
		}
		return otlptracehttp.New(ctx, options...)
	default:
		return stdouttrace.New()
	}
}
