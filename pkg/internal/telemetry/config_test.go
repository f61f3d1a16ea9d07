package telemetry

import (
	"slices"
	"strings"
	"testing"
)

func TestParseRefuses(t *testing.T) {
	for want, data := range map[string]map[string]string{
		`unsupported protocol "statsd"`: {"metrics-protocol": "statsd"},
		"endpoint should be set":        {"metrics-protocol": "grpc"},
		"metrics-endpoint: write host":  {"metrics-protocol": "grpc", "metrics-endpoint": "ftp://collector"},
		"missing port":                  {"metrics-protocol": "prometheus", "metrics-endpoint": "localhost"},
		"sampling rate":                 {"tracing-protocol": "stdout", "tracing-sampling-rate": "2"},
		"use enabled or disabled":       {"runtime-profiling": "true"},
		"runtime-contention-profiling":  {"runtime-contention-profiling": "yes"},
		"not the name of a Secret":      {"otlp-tls-secret": "other/tls"},
		"would not use otlp-tls-secret": {"otlp-tls-secret": "tls", "tracing-protocol": "grpc", "tracing-endpoint": "http://collector:4317"},
	} {
		if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%v) = %v, want an error with %q", data, err, want)
		}
	}
}

func TestParse(t *testing.T) {
	config, err := Parse(map[string]string{
		"metrics-protocol": "grpc", "metrics-endpoint": "collector:4317",
		"tracing-protocol": "none", "tracing-endpoint": "left over",
		"_example": "text", "profiling.enable": "true",
	})
	if err != nil {
		t.Fatal(err)
	}
	if config.Metrics.Endpoint != "https://collector:4317" || config.Tracing.Protocol != "none" || !slices.Equal(config.Unused, []string{"profiling.enable"}) {
		t.Errorf("Parse() = %+v", config)
	}
}
