// Package tracing records a span for each request, sends it to an OTLP
// collector, and passes the trace on in the W3C headers.
package tracing

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

const (
	traceparent     = "traceparent"
	tracestate      = "tracestate"
	traceIDVariable = "opentelemetry_trace_id"
)

// Config configures the spans of a route.
type Config struct {
	Export Export `json:"export"`
	// Name is expanded when the request ends. Empty is the route's path.
	Name model.Template `json:"name,omitempty"`
	// TrustIncoming makes the client's trace context the parent.
	TrustIncoming bool `json:"trustIncoming,omitempty"`
	// Attributes are added to the usual ones.
	Attributes []model.NamedValue `json:"attributes,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "tracing" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if env.DryRun() {
		return next, nil
	}
	p, err := filter.Shared(env, c.Export, func() (*provider, error) { return newProvider(c.Export, env.Logger()) })
	if err != nil {
		return nil, err
	}
	h := &handler{tracer: p.Tracer("lintel.dev/lintel"), name: vars.Compile(c.Name), trustIncoming: c.TrustIncoming, next: next}
	for _, extra := range c.Attributes {
		h.attributes = append(h.attributes, extraAttribute{extra.Name, vars.Compile(extra.Value)})
	}
	return h, nil
}

type extraAttribute struct {
	key   string
	value vars.Text
}

type handler struct {
	tracer        trace.Tracer
	name          vars.Text
	trustIncoming bool
	attributes    []extraAttribute
	next          exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	// A request that was rerouted here has its span already.
	if x.Variable(traceIDVariable) == nil {
		h.start(x)
	}
	h.next.Serve(x)
}

func (h *handler) start(x *exchange.Exchange) {
	header, parent := &x.Request.Header, context.Background()
	if h.trustIncoming {
		parent = propagation.TraceContext{}.Extract(parent, propagation.MapCarrier{
			traceparent: string(header.Get(traceparent)), tracestate: string(header.Joined(tracestate)),
		})
	}
	ctx, span := h.tracer.Start(parent, x.Route.Path, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(x.Start))

	// The request's own header is changed, so that an authentication service and a mirror join the trace too.
	outgoing := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, outgoing)
	for _, name := range []string{traceparent, tracestate} {
		if header.Del(name); outgoing[name] != "" {
			header.AddString(name, outgoing[name])
		}
		x.Vars.Set("opentelemetry_context_"+name, []byte(outgoing[name]))
	}
	x.Vars.Set(traceIDVariable, []byte(span.SpanContext().TraceID().String()))
	x.Vars.Set("opentelemetry_span_id", []byte(span.SpanContext().SpanID().String()))

	if span.IsRecording() {
		method := x.Request.Method
		x.OnFinish(exchange.FinisherFunc(func(x *exchange.Exchange) { h.end(x, span, method) }))
	}
}

// end names the attributes as nginx's module does, so that saved queries go on working.
func (h *handler) end(x *exchange.Exchange, span trace.Span, method string) {
	span.SetName(cmp.Or(text(h.name.Expand(x)), x.Route.Path, method))
	span.SetAttributes(
		attribute.String("http.method", method),
		attribute.String("http.flavor", strings.TrimPrefix(x.Request.Proto, "HTTP/")),
		attribute.String("http.scheme", text(x.Client.Scheme)),
		attribute.String("http.host", text(x.Request.Authority)),
		attribute.String("http.server_name", x.HostName),
		attribute.String("http.target", text(x.Request.Target)),
		attribute.String("http.route", x.Route.Path),
		attribute.String("http.user_agent", text(x.Request.Header.Get("User-Agent"))),
		attribute.Int("http.status_code", x.Response.Status),
		attribute.Int("net.host.port", int(x.Conn.Local.Port())),
		attribute.String("net.peer.ip", x.Client.Addr.String()),
		attribute.Int("net.peer.port", int(x.Conn.Peer.Port())),
		attribute.String("lintel.namespace", x.Route.Namespace),
		attribute.String("lintel.object", x.Route.Name),
		attribute.String("lintel.backend", cmp.Or(x.Upstream.Alternative, x.Upstream.Name)),
	)
	for _, extra := range h.attributes {
		span.SetAttributes(attribute.String(extra.key, text(extra.value.Expand(x))))
	}
	if x.Response.Status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

// text copies a client's bytes as UTF-8. One string that is not would fail the
// export of its whole batch.
func text(raw []byte) string { return strings.ToValidUTF8(string(raw), "\uFFFD") }
