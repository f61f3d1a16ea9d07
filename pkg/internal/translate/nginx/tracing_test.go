package nginx_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

const (
	clientTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpan   = "00f067aa0ba902b7"
	sampledTrace = "traceparent: 00-" + clientTrace + "-" + clientSpan + "-01"
	droppedTrace = "traceparent: 00-" + clientTrace + "-" + clientSpan + "-00"
)

// spanReceiver is an OTLP collector. It answers an export only once the test has taken it.
type spanReceiver struct {
	collector.UnimplementedTraceServiceServer
	batches chan *otlp.ResourceSpans
}

func (r *spanReceiver) Export(ctx context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	select {
	case r.batches <- request.GetResourceSpans()[0]:
	case <-ctx.Done():
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func (r *spanReceiver) next(t *testing.T) (*otlp.ResourceSpans, []*otlp.Span) {
	t.Helper()
	select {
	case batch := <-r.batches:
		return batch, batch.GetScopeSpans()[0].GetSpans()
	case <-time.After(proxytest.Patience):
		t.Fatal("no span came")
		return nil, nil
	}
}

// atExit stops the proxy, and returns the spans that it still sends.
func (r *spanReceiver) atExit(s *ingresstest.Site) (spans []*otlp.Span) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		s.Close()
	}()
	for {
		select {
		case batch := <-r.batches:
			spans = append(spans, batch.GetScopeSpans()[0].GetSpans()...)
		case <-closed:
			return spans
		}
	}
}

func tracedSite(t *testing.T, config, annotations Values) (*ingresstest.Site, *spanReceiver) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, receiver := grpc.NewServer(), &spanReceiver{batches: make(chan *otlp.ResourceSpans)}
	collector.RegisterTraceServiceServer(server, receiver)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	host, port, _ := net.SplitHostPort(listener.Addr().String())
	all := Values{"enable-opentelemetry": "true", "otlp-collector-host": host, "otlp-collector-port": port}
	maps.Copy(all, config)
	s := ingresstest.New(t)
	t.Cleanup(func() { receiver.atExit(s) })
	s.Configure(all)
	s.Echo("web", 1)
	s.Ingress("shop", annotations, "shop.test Prefix /shoes web", "shop.test Prefix /gone absent")
	return s, receiver
}

func TestTracingSendsASpanAndPassesTheTraceOn(t *testing.T) {
	s, receiver := tracedSite(t, Values{
		"otel-service-name": "edge", "otel-schedule-delay-millis": "1", "log-format-upstream": "$opentelemetry_trace_id $opentelemetry_span_id",
	}, nil)
	got := s.Through("http://shop.test/shoes/9?size=4", sampledTrace, "tracestate: shop=1", "User-Agent: bad\xff")
	batch, spans := receiver.next(t)
	span, id := spans[0], hex.EncodeToString(spans[0].GetSpanId())
	ingresstest.WantHeaders(t, got.Header, "traceparent: 00-"+clientTrace+"-"+id+"-01", "tracestate: shop=1")
	waitForLog(t, s, clientTrace+" "+id)
	if hex.EncodeToString(span.GetParentSpanId()) != clientSpan || span.GetName() != "/shoes" || span.GetKind() != otlp.Span_SPAN_KIND_SERVER {
		t.Errorf("the span is %v", span)
	}

	attributes := map[string]string{}
	for _, a := range append(span.GetAttributes(), batch.GetResource().GetAttributes()...) {
		if attributes[a.GetKey()] = a.GetValue().GetStringValue(); a.GetValue().GetIntValue() != 0 {
			attributes[a.GetKey()] = fmt.Sprint(a.GetValue().GetIntValue())
		}
	}
	for key, want := range map[string]string{
		"service.name": "edge", "http.method": "GET", "http.target": "/shoes/9?size=4", "http.host": "shop.test", "http.status_code": "200",
		"http.user_agent": "bad\uFFFD", "net.peer.ip": "127.0.0.1", "lintel.object": "shop", "lintel.backend": "default-web-80",
	} {
		if attributes[key] != want {
			t.Errorf("%s is %q, want %q", key, attributes[key], want)
		}
	}

	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/gone")
	if _, spans = receiver.next(t); spans[0].GetStatus().GetCode() != otlp.Status_STATUS_CODE_ERROR || len(spans[0].GetParentSpanId()) > 0 {
		t.Errorf("the span of a failure is %v", spans[0])
	}
}

func TestTracingChoices(t *testing.T) {
	const on, off = "true", "false"
	for name, tc := range map[string]struct {
		config, annotations Values
		header              string
		// span is its name, or empty if there is none.
		span      string
		sameTrace bool
	}{
		"an Ingress opts out": {nil, Values{"enable-opentelemetry": off}, sampledTrace, "", true},
		"an Ingress opts in": {
			Values{"enable-opentelemetry": off},
			Values{"enable-opentelemetry": on, "opentelemetry-operation-name": "check-out", "opentelemetry-trust-incoming-span": off},
			sampledTrace, "check-out", false,
		},
		"annotations need their switch": {nil, Values{"opentelemetry-operation-name": "x", "opentelemetry-trust-incoming-span": off}, sampledTrace, "/shoes", true},
		"a name with variables":         {Values{"opentelemetry-operation-name": "$request_method $service_name $status"}, nil, sampledTrace, "GET web 200", true},
		"no trust":                      {Values{"opentelemetry-trust-incoming-span": off}, nil, droppedTrace, "/shoes", false},
		"the parent says no":            {nil, nil, droppedTrace, "", true},
		"the parent is overruled":       {Values{"otel-sampler-parent-based": off}, nil, droppedTrace, "/shoes", true},
		"always off":                    {Values{"otel-sampler": "AlwaysOff"}, nil, "Accept: */*", "", false},
		"always off, but the parent":    {Values{"otel-sampler": "AlwaysOff"}, nil, sampledTrace, "/shoes", true},
		"a ratio of none":               {Values{"otel-sampler": "TraceIdRatioBased", "otel-sampler-ratio": "0"}, nil, "Accept: */*", "", false},
		"a ratio of all":                {Values{"otel-sampler": "TraceIdRatioBased", "otel-sampler-ratio": "1.0"}, nil, "Accept: */*", "/shoes", false},
	} {
		t.Run(name, func(t *testing.T) {
			s, receiver := tracedSite(t, tc.config, tc.annotations)
			parent := s.Through("http://shop.test/shoes", tc.header).Header.Get("traceparent")
			if parent == "" || strings.Contains(parent, clientTrace) != tc.sameTrace {
				t.Errorf("the backend got the traceparent %q", parent)
			}
			var names []string
			for _, span := range receiver.atExit(s) {
				names = append(names, span.GetName())
			}
			if got := strings.Join(names, ", "); got != tc.span {
				t.Errorf("the span is %q, want %q", got, tc.span)
			}
		})
	}
}

func TestTracingQueueAndBatchAreBounded(t *testing.T) {
	const queue, batch = 4, 2
	s, receiver := tracedSite(t, Values{
		"otel-max-queuesize": fmt.Sprint(queue), "otel-max-export-batch-size": fmt.Sprint(batch), "otel-schedule-delay-millis": "3600000",
	}, nil)
	// Nothing is taken meanwhile, so the collector is stuck on the first batch.
	logTargets(t, s, strings.Fields(strings.Repeat("shop.test/shoes ", 30))...)
	if _, spans := receiver.next(t); len(spans) != batch {
		t.Errorf("a batch has %d spans", len(spans))
	}
	if rest := len(receiver.atExit(s)); rest == 0 || rest > queue {
		t.Errorf("%d spans were queued", rest)
	}
}

func TestTracingAnnotationsThatCannotApplyAreReported(t *testing.T) {
	s, _ := tracedSite(t, nil, Values{"opentelemetry-operation-name": "x"})
	s.WantFinding(finding.Warning, "opentelemetry-operation-name", "enable-opentelemetry")
	s.Ingress("shop", Values{"enable-opentelemetry": "true", "opentelemetry-operation-name": "GET $uri"}, "shop.test Prefix / web")
	s.WantFinding(finding.Invalid, "opentelemetry-operation-name", "refused")
}
