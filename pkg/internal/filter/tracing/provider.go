package tracing

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"
)

// drainTimeout bounds the wait for a collector that is away when the last spans are due.
const drainTimeout = 5 * time.Second

// Export says which spans are kept, and where they go. Routes with equal values
// share one connection and one queue.
type Export struct {
	// Collector is the host:port of an OTLP receiver, spoken to in gRPC without
	// TLS. If it is empty, the OTEL_EXPORTER_OTLP_* variables decide.
	Collector string `json:"collector,omitempty"`
	Service   string `json:"service"`

	// Ratio is the share of traces that are kept. With ParentBased it applies
	// only to those that start here.
	Ratio       float64 `json:"ratio"`
	ParentBased bool    `json:"parentBased,omitempty"`

	// Queue bounds the spans that wait; further ones are lost. They leave in
	// batches of at most Batch, after Delay at the latest.
	Queue int           `json:"queue"`
	Batch int           `json:"batch"`
	Delay time.Duration `json:"delay"`
}

type provider struct{ *sdk.TracerProvider }

func newProvider(e Export, logger *zap.Logger) (*provider, error) {
	var options []otlptracegrpc.Option
	if e.Collector != "" {
		options = append(options, otlptracegrpc.WithEndpoint(e.Collector), otlptracegrpc.WithInsecure())
	}
	// This does not wait for a connection.
	exporter, err := otlptracegrpc.New(context.Background(), options...)
	if err != nil {
		return nil, fmt.Errorf("setting up the export of spans: %w", err)
	}
	sampler := sdk.TraceIDRatioBased(e.Ratio)
	if e.ParentBased {
		sampler = sdk.ParentBased(sampler)
	}
	return &provider{sdk.NewTracerProvider(
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", e.Service))),
		sdk.WithSampler(sampler),
		sdk.WithBatcher(&loggingExporter{SpanExporter: exporter, logger: logger},
			sdk.WithMaxQueueSize(e.Queue), sdk.WithMaxExportBatchSize(min(e.Batch, e.Queue)), sdk.WithBatchTimeout(e.Delay)),
	)}, nil
}

// Drain implements filter.Drainer: it sends the spans that are waiting.
func (p *provider) Drain() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	return p.Shutdown(ctx)
}

// loggingExporter reports the start of an outage in the proxy's log, in place of
// every failure through OpenTelemetry's process-wide handler.
type loggingExporter struct {
	sdk.SpanExporter
	logger  *zap.Logger
	failing atomic.Bool
}

func (e *loggingExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if wasFailing := e.failing.Swap(err != nil); err != nil && !wasFailing {
		e.logger.Error("Cannot export spans; they are dropped until that changes", zap.Error(err))
	}
	return nil
}
