package telemetry

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/observability/metrics"
	"knative.dev/pkg/observability/tracing"
)

// Switch is a setting that is enabled, disabled, or left to a flag.
type Switch string

// The values of a Switch that is set.
const (
	Enabled  Switch = "enabled"
	Disabled Switch = "disabled"
)

const (
	profilingKey  = "runtime-profiling"
	contentionKey = "runtime-contention-profiling"
	tlsSecretKey  = "otlp-tls-secret" //nolint:gosec // The name of a key, whose value is the name of a Secret.
)

var knownKeys = []string{
	"_example", profilingKey, contentionKey, tlsSecretKey,
	"metrics-protocol", "metrics-endpoint", "metrics-export-interval",
	"tracing-protocol", "tracing-endpoint", "tracing-sampling-rate",
}

// Config is the content of config-observability: the keys of knative.dev/pkg, and two more.
type Config struct {
	Metrics metrics.Config
	Tracing tracing.Config
	// Profiling serves the Go profiler, and Contention fills its mutex and block profiles meanwhile.
	Profiling, Contention Switch
	// TLSSecret names a Secret in the system namespace with ca.crt, or tls.crt and tls.key, or all three,
	// for connections to the OTLP endpoints.
	TLSSecret string
	// Unused lists the keys that have no effect, sorted.
	Unused []string
}

// Parse reads the data of config-observability.
func Parse(data map[string]string) (*Config, error) {
	config := &Config{Profiling: Switch(data[profilingKey]), Contention: Switch(data[contentionKey]), TLSSecret: data[tlsSecretKey]}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if !slices.Contains(knownKeys, key) {
			config.Unused = append(config.Unused, key)
		}
	}
	errs := []error{
		config.parseMetrics(data),
		config.parseTracing(data),
		config.Profiling.validate(profilingKey),
		config.Contention.validate(contentionKey),
	}
	if config.TLSSecret != "" && len(validation.IsDNS1123Subdomain(config.TLSSecret)) > 0 {
		errs = append(errs, fmt.Errorf("%s: %q is not the name of a Secret; give one in this namespace, without the namespace", tlsSecretKey, config.TLSSecret))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return config, nil
}

func (c *Config) parseMetrics(data map[string]string) (err error) {
	// To switch an exporter off is one edit: its endpoint may stay.
	if protocol := data["metrics-protocol"]; protocol == metrics.ProtocolNone {
		c.Metrics = metrics.DefaultConfig()
		return nil
	}
	if c.Metrics, err = metrics.NewFromMap(data); err != nil {
		return fmt.Errorf("metrics-protocol (none, prometheus, grpc or http/protobuf), metrics-endpoint and metrics-export-interval: %w", err)
	}
	switch {
	case c.Metrics.Endpoint == "":
	case c.Metrics.Protocol == metrics.ProtocolPrometheus:
		_, _, err = net.SplitHostPort(c.Metrics.Endpoint)
	default:
		c.Metrics.Endpoint, err = c.endpointURL(c.Metrics.Endpoint)
	}
	if err != nil {
		return fmt.Errorf("metrics-endpoint: %w", err)
	}
	return nil
}

func (c *Config) parseTracing(data map[string]string) (err error) {
	if protocol := data["tracing-protocol"]; protocol == tracing.ProtocolNone {
		c.Tracing = tracing.DefaultConfig()
		return nil
	}
	if c.Tracing, err = tracing.NewFromMap(data); err != nil {
		return fmt.Errorf("tracing-protocol (none, stdout, grpc or http/protobuf), tracing-endpoint and tracing-sampling-rate: %w", err)
	}
	if c.Tracing.Endpoint != "" {
		if c.Tracing.Endpoint, err = c.endpointURL(c.Tracing.Endpoint); err != nil {
			return fmt.Errorf("tracing-endpoint: %w", err)
		}
	}
	return nil
}

// endpointURL returns the URL of an OTLP endpoint. As in Knative, a bare host:port means TLS.
func (c *Config) endpointURL(endpoint string) (string, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	parsed, err := url.Parse(endpoint)
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return "", errors.New("write host:port, or a URL that begins with http:// or https://")
	case parsed.Scheme == "http" && c.TLSSecret != "":
		return "", fmt.Errorf("http:// would not use %s; write https://", tlsSecretKey)
	}
	return endpoint, nil
}

func (s Switch) validate(key string) error {
	if s != "" && s != Enabled && s != Disabled {
		return fmt.Errorf("%s: unknown value %q; use enabled or disabled", key, s)
	}
	return nil
}
