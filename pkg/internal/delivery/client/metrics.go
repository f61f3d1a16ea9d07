package client

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	registry *prometheus.Registry

	controllers, hasSource prometheus.Gauge
	streamErrors           *prometheus.CounterVec
	applySeconds           *prometheus.HistogramVec
	resources, rejected    prometheus.Gauge
	lastApplied, lastSaved prometheus.Gauge
	saveErrors             prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("lintel_proxy_", registry))
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	return &metrics{
		registry:    registry,
		controllers: gauge("controllers", "Controller replicas that the proxy has a stream to."),
		hasSource:   gauge("has_source", "1 while some synced replica feeds the proxy."),
		resources:   gauge("resources", "Resources that the proxy holds."),
		rejected:    gauge("rejected_resources", "Resources that the proxy rejects, whole or in part."),
		lastApplied: gauge("last_applied_timestamp_seconds", "When the proxy last applied an update."),
		lastSaved:   gauge("last_saved_timestamp_seconds", "When the proxy last saved its configuration."),
		saveErrors:  factory.NewCounter(prometheus.CounterOpts{Name: "save_errors_total", Help: "Failures to save the configuration."}),
		streamErrors: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "stream_errors_total", Help: "Streams that ended or could not be opened, by gRPC code.",
		}, []string{"code"}),
		applySeconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "apply_seconds", Help: "Time taken to put an update into effect.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}, []string{"type"}),
	}
}

// Gatherer returns the lintel_proxy_* families.
func (c *Client) Gatherer() prometheus.Gatherer { return c.metrics.registry }

func (m *metrics) applied(kind string, took time.Duration, held *holdings) {
	m.applySeconds.WithLabelValues(kind).Observe(took.Seconds())
	m.lastApplied.SetToCurrentTime()
	m.resources.Set(float64(len(held.byKey)))
	m.rejected.Set(float64(len(held.rejections)))
}

func (m *metrics) connected(controllers int, hasSource bool) {
	m.controllers.Set(float64(controllers))
	if hasSource {
		m.hasSource.Set(1)
	} else {
		m.hasSource.Set(0)
	}
}

func (m *metrics) saved(err error) {
	if err != nil {
		m.saveErrors.Inc()
	} else {
		m.lastSaved.SetToCurrentTime()
	}
}
