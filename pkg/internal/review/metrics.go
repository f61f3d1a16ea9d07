package review

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/validation"

	"lintel.dev/lintel/pkg/internal/translate"
)

// maxSeries bounds the Ingresses that have counters. Callers choose the names, and refused ones never exist.
const maxSeries = 10_000

// metrics are ingress-nginx's admission families, under its names.
type metrics struct {
	registry *prometheus.Registry

	passed, failed                   *prometheus.CounterVec
	tested, known, bytes             prometheus.Gauge
	decoding, translating, roundTrip prometheus.Gauge

	mu      sync.Mutex
	counted map[translate.Key]bool
}

func newMetrics(options Options) *metrics {
	registry := prometheus.NewRegistry()
	m := &metrics{registry: registry, counted: map[translate.Key]bool{}}
	// With no registerer, promauto registers nothing.
	var registerer prometheus.Registerer
	if options.Translate.Metrics.Enabled {
		registerer = prometheus.WrapRegistererWithPrefix("nginx_ingress_controller_", prometheus.WrapRegistererWith(prometheus.Labels{
			"controller_namespace": options.Namespace, "controller_class": options.Translate.ControllerClass, "controller_pod": options.Pod,
		}, registry))
	}
	factory := promauto.With(registerer)
	counter := func(name, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"namespace", "ingress"})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m.passed = counter("check_success", "Writes of an Ingress that were admitted.")
	m.failed = counter("check_errors", "Writes of an Ingress that were refused.")
	m.tested = gauge("admission_tested_ingresses", "Ingresses that the last check translated.")
	m.translating = gauge("admission_tested_duration", "Seconds that the last check spent translating.")
	m.known = gauge("admission_render_ingresses", "Ingresses known at the last check.")
	m.decoding = gauge("admission_render_duration", "Seconds that the last check spent before translating.")
	m.bytes = gauge("admission_config_size", "Bytes of configuration that the last check built.")
	m.roundTrip = gauge("admission_roundtrip_duration", "Seconds that the last check took in all.")
	return m
}

// Gatherer returns the nginx_ingress_controller_* families of admission, if --enable-metrics asks for them.
func (r *Reviewer) Gatherer() prometheus.Gatherer { return r.metrics.registry }

// check is the review of one Ingress of ours.
type check struct {
	object               translate.Object
	passed               bool
	start, judging       time.Time
	tested, known, bytes int
}

func (m *metrics) record(c check) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key, _ := translate.KeyOf(c.object)
	// The API server sends no longer names, but other callers are not authenticated.
	if max(len(key.Namespace), len(key.Name)) > validation.DNS1123SubdomainMaxLength {
		return
	}
	if !m.counted[key] && len(m.counted) >= maxSeries {
		m.passed.Reset()
		m.failed.Reset()
		clear(m.counted)
	}
	m.counted[key] = true
	outcome := m.failed
	if c.passed {
		outcome = m.passed
	}
	outcome.WithLabelValues(key.Namespace, key.Name).Inc()

	m.tested.Set(float64(c.tested))
	m.known.Set(float64(c.known))
	m.bytes.Set(float64(c.bytes))
	m.decoding.Set(c.judging.Sub(c.start).Seconds())
	m.translating.Set(time.Since(c.judging).Seconds())
	m.roundTrip.Set(time.Since(c.start).Seconds())
}

// countingSource notes the stored Ingresses that a translation reads.
type countingSource struct {
	translate.Source
	ingresses map[translate.Key]bool
}

func (s *countingSource) Get(key translate.Key) (translate.Object, error) {
	if key.Kind == translate.Ingress {
		s.ingresses[key] = true
	}
	return s.Source.Get(key)
}
