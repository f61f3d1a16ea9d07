// Package enginemetrics exports those of ingress-nginx's families that only translation can know.
// They bypass OpenTelemetry, which would change their names.
package enginemetrics

import (
	"cmp"
	"crypto/x509"
	"os"

	"github.com/prometheus/client_golang/prometheus"

	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Leadership reports whether this replica leads, and whether it was ever elected.
type Leadership func() (leads, elected bool)

type collector struct {
	engine   *translate.Engine
	leader   Leadership
	election flags.Election

	leaderStatus, orphan, expiry, info *prometheus.Desc
}

// New returns the families ssl_expire_time_seconds, ssl_certificate_info, leader_election_status and orphan_ingress.
func New(config *flags.Config, engine *translate.Engine, leader Leadership) prometheus.Gatherer {
	const prefix = "nginx_ingress_controller_"
	class := config.Translate.ControllerClass
	host, _ := os.Hostname() // Without one, the label is empty.
	ofController := prometheus.Labels{
		"controller_namespace": cmp.Or(os.Getenv("POD_NAMESPACE"), os.Getenv("SYSTEM_NAMESPACE")),
		"controller_class":     class,
		"controller_pod":       cmp.Or(os.Getenv("POD_NAME"), host),
	}
	ofClass := prometheus.Labels{"class": class}
	certificate := []string{"namespace", "host", "secret_name", "identifier"}

	registry := prometheus.NewRegistry()
	registry.MustRegister(&collector{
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

func (m *collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{m.leaderStatus, m.orphan, m.expiry, m.info} {
		descriptions <- description
	}
}

func (m *collector) Collect(metrics chan<- prometheus.Metric) {
	emit := func(description *prometheus.Desc, value float64, labels ...string) {
		// A certificate's fields are a tenant's bytes, which need not be UTF-8.
		metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(description, err)
		}
		metrics <- metric
	}

	leads, elected := m.leader()
	if elected && !m.election.Disabled {
		emit(m.leaderStatus, oneIf(leads), m.election.ID)
	}

	for _, key := range m.engine.Claimed() {
		if serving, ours := m.engine.Serving(key); ours && key.Kind == translate.Ingress {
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
