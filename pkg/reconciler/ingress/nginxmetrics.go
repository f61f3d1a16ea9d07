package ingress

import (
	"crypto/x509"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/translate"
)

// leadership remembers which of its Leases the controller holds, and whether it ever held one.
type leadership struct {
	mu      sync.Mutex
	buckets sets.Set[string] // nil until the first is held
}

func (l *leadership) set(bucket reconciler.Bucket, held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held {
		l.buckets = l.buckets.Union(sets.New(bucket.Name()))
	} else {
		delete(l.buckets, bucket.Name())
	}
}

func (l *leadership) get() (leads, hasLed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.buckets) > 0, l.buckets != nil
}

// nginxMetrics are those of ingress-nginx's families that only the controller can know.
// They bypass OpenTelemetry, which would change their names.
type nginxMetrics struct {
	engine   *translate.Engine
	leader   *leadership
	election flags.Election

	leaderStatus, orphan, expiry, info *prometheus.Desc
}

func newNginxMetrics(config *flags.Config, engine *translate.Engine, leader *leadership) prometheus.Gatherer {
	const prefix = "nginx_ingress_controller_"
	class := config.Translate.ControllerClass
	ofController := prometheus.Labels{"controller_namespace": system.Namespace(), "controller_class": class, "controller_pod": system.PodName()}
	ofClass := prometheus.Labels{"class": class}
	certificate := []string{"namespace", "host", "secret_name", "identifier"}

	registry := prometheus.NewRegistry()
	registry.MustRegister(&nginxMetrics{
		engine:   engine,
		leader:   leader,
		election: config.Election,

		leaderStatus: prometheus.NewDesc(prefix+"leader_election_status", "1 on the leader, and 0 on a replica that has ceased to lead.", []string{"name"}, ofController),
		orphan:       prometheus.NewDesc(prefix+"orphan_ingress", "1 if a backend of the Ingress has no Service, or no endpoints.", []string{"namespace", "ingress", "type"}, ofController),
		expiry:       prometheus.NewDesc(prefix+"ssl_expire_time_seconds", "When the host's certificate expires, in Unix time.", certificate, ofClass),
		info: prometheus.NewDesc(prefix+"ssl_certificate_info", "Always 1; the labels describe the host's certificate.",
			append(certificate, "issuer_organization", "issuer_common_name", "serial_number", "public_key_algorithm"), ofClass),
	})
	return registry
}

func (m *nginxMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{m.leaderStatus, m.orphan, m.expiry, m.info} {
		descriptions <- description
	}
}

func (m *nginxMetrics) Collect(metrics chan<- prometheus.Metric) {
	emit := func(description *prometheus.Desc, value float64, labels ...string) {
		// A certificate's fields are a tenant's bytes, which need not be UTF-8.
		metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(description, err)
		}
		metrics <- metric
	}

	leads, hasLed := m.leader.get()
	if hasLed && !m.election.Disabled {
		emit(m.leaderStatus, oneIf(leads), m.election.ID)
	}

	for _, key := range m.engine.Claimed() {
		if serving, ours := m.engine.Serving(key); ours {
			emit(m.orphan, oneIf(serving.MissingService), key.Namespace, key.Name, "no-service")
			emit(m.orphan, oneIf(serving.NoEndpoints && !serving.MissingService), key.Namespace, key.Name, "no-endpoint")
		}
	}

	// Several Ingresses may share a host and its certificate. The list is sorted by those two.
	var previous translate.Certificate
	for _, c := range m.engine.Certificates() {
		if c.Host == previous.Host && c.Secret == previous.Secret {
			continue
		}
		previous = c
		serial := c.Leaf.SerialNumber.String()
		labels := []string{c.Secret.Namespace, c.Host, c.Secret.Name, c.Leaf.Issuer.SerialNumber + "-" + serial}
		if leads {
			emit(m.expiry, float64(c.Leaf.NotAfter.Unix()), labels...)
		}
		emit(m.info, 1, append(labels, issuerOrganization(c.Leaf), c.Leaf.Issuer.CommonName, serial, c.Leaf.PublicKeyAlgorithm.String())...)
	}
}

func issuerOrganization(leaf *x509.Certificate) string {
	if len(leaf.Issuer.Organization) == 0 {
		return ""
	}
	return leaf.Issuer.Organization[0]
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
