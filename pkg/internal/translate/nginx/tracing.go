package nginx

import (
	"net"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/tracing"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxSpanQueue bounds a queue whose slots are all allocated at once.
const maxSpanQueue = 1 << 20

var ratio = value.Refine(value.Text, "ratio", "a number from 0 to 1", func(text string) (float64, error) {
	if parsed, err := strconv.ParseFloat(text, 64); err == nil && parsed >= 0 && parsed <= 1 {
		return parsed, nil
	}
	return 0, value.Not(text, "a number from 0 to 1")
})

var (
	enableTracing = &option[bool]{
		name: "enable-opentelemetry", in: both, kind: value.Bool, fallback: "false",
		doc: "Records a span for each request, and passes the trace on in `traceparent` and `tracestate`. " +
			"The other two annotations of tracing count only where this one is `true`.",
	}
	spanName = &option[model.Template]{
		name: "opentelemetry-operation-name", in: both, kind: value.Template, risk: medium, chars: "-_ ", onError: refuseIngress,
		doc: "The name of the span; the default is the rule's path. The ConfigMap may use variables.",
	}
	trustIncomingSpan = &option[bool]{
		name: "opentelemetry-trust-incoming-span", in: both, kind: value.Bool, fallback: "true",
		doc: "Whether the client's trace context becomes the span's parent.",
	}
	collectorHost = &option[string]{
		name: "otlp-collector-host", in: configMap, kind: value.Text,
		doc: "The collector that gets the spans, over OTLP gRPC without TLS. If it is not set, the proxy's `OTEL_EXPORTER_OTLP_*` variables decide.",
	}
	collectorPort = &option[uint16]{
		name: "otlp-collector-port", in: configMap, kind: value.Port, fallback: "4317",
		doc: "The port of the collector.",
	}
	spanService = &option[string]{
		name: "otel-service-name", in: configMap, kind: value.Text, fallback: "nginx",
		doc: "The `service.name` of the spans.",
	}
	sampler = &option[string]{
		name: "otel-sampler", in: configMap, kind: value.OneOf("AlwaysOn", "AlwaysOff", "TraceIdRatioBased"), fallback: "AlwaysOn",
		doc: "Which traces are kept.",
	}
	samplerRatio = &option[float64]{
		name: "otel-sampler-ratio", in: configMap, kind: ratio, fallback: "0.01",
		doc: "The share of traces that `TraceIdRatioBased` keeps.",
	}
	samplerParentBased = &option[bool]{
		name: "otel-sampler-parent-based", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Follows the parent's decision where there is a parent.",
	}
	spanQueue = &option[int]{
		name: "otel-max-queuesize", in: configMap, kind: value.Between(1, maxSpanQueue), fallback: "2048",
		doc: "The most spans that wait to be sent; further ones are lost.",
	}
	spanBatch = &option[int]{
		name: "otel-max-export-batch-size", in: configMap, kind: value.Positive, fallback: "512",
		doc: "The most spans that are sent at once.",
	}
	spanDelayMillis = &option[int]{
		name: "otel-schedule-delay-millis", in: configMap, kind: value.Positive, fallback: "5000",
		doc: "The milliseconds after which a batch that is not full is sent.",
	}
)

var tracingFeature = feature{
	title: "Tracing",
	options: []declaration{
		enableTracing, spanName, trustIncomingSpan, collectorHost, collectorPort, spanService,
		sampler, samplerRatio, samplerParentBased, spanQueue, spanBatch, spanDelayMillis,
	},
	settings: func(s *settings) {
		if enableTracing.get(s) {
			checkCollector(s.step, s)
		}
		if _, given := samplerRatio.lookup(s); given && sampler.get(s) != "TraceIdRatioBased" {
			s.report(samplerRatio.on(s).note("it has no effect unless otel-sampler is TraceIdRatioBased"))
		}
	},
	ingress: func(in *ingress) {
		if tracesByAnnotation(in) {
			checkCollector(in.step, in)
			return
		}
		const unused, fix = "it has no effect unless the annotation enable-opentelemetry is true", "add that annotation"
		if spanName.annotates(in) {
			in.report(spanName.on(in).warning(unused, fix))
		}
		if trustIncomingSpan.annotates(in) {
			in.report(trustIncomingSpan.on(in).warning(unused, fix))
		}
	},
	route: func(r *route) {
		if !enableTracing.get(r) {
			return
		}
		var from holder = r.config
		if tracesByAnnotation(r.ingress) {
			from = r
		}
		r.filters.add(tracing.Config{Export: spanExport(r), Name: spanName.get(from), TrustIncoming: trustIncomingSpan.get(from)})
	},
}

func tracesByAnnotation(in *ingress) bool {
	return enableTracing.annotates(in) && enableTracing.get(in)
}

func checkCollector(s step, h holder) {
	if collectorHost.get(h) == "" {
		s.report(enableTracing.on(h).warning("otlp-collector-host is not set, so spans go where the proxy's OTEL_EXPORTER_OTLP_ENDPOINT says, or to localhost",
			"set otlp-collector-host in the controller's ConfigMap"))
	}
}

func spanExport(h holder) tracing.Export {
	export := tracing.Export{
		Service: spanService.get(h), ParentBased: samplerParentBased.get(h),
		Queue: spanQueue.get(h), Batch: spanBatch.get(h), Delay: time.Duration(spanDelayMillis.get(h)) * time.Millisecond,
	}
	if host := strings.Trim(collectorHost.get(h), "[]"); host != "" {
		export.Collector = net.JoinHostPort(host, strconv.Itoa(int(collectorPort.get(h))))
	}
	switch sampler.get(h) {
	case "AlwaysOn":
		export.Ratio = 1
	case "TraceIdRatioBased":
		export.Ratio = samplerRatio.get(h)
	}
	return export
}
