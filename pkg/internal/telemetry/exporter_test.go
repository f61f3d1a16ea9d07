package telemetry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
	"go.opentelemetry.io/otel"
	metricsservice "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traceservice "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/util/cert"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

type fixture struct {
	*Exporter
	t *testing.T
}

// newFixture returns an Exporter that the test drives step by step, and OpenCensus views of each kind with data in them.
func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Setenv("SYSTEM_NAMESPACE", "system")
	exporter, err := New("test", Options{
		Health:          health.NewServer(""),
		Secrets:         fake.NewSimpleClientset().CoreV1().Secrets("system"),
		ProfilerAddress: freeAddress(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{exporter, t}
	t.Cleanup(func() { f.set() })

	size, colour := stats.Int64("size", "", stats.UnitDimensionless), tag.MustNewKey("colour")
	views := []*view.View{
		{Name: "widgets", Measure: size, Aggregation: view.Count(), TagKeys: []tag.Key{colour}},
		{Name: "widget_last", Measure: size, Aggregation: view.LastValue()},
		{Name: "widget_size", Measure: size, Aggregation: view.Distribution(5, 10)},
	}
	if err := view.Register(views...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { view.Unregister(views...) })
	stats.Record(t.Context(), size.M(3))
	if err := stats.RecordWithTags(t.Context(), []tag.Mutator{tag.Insert(colour, "red")}, size.M(7)); err != nil {
		t.Fatal(err)
	}
	// Recording is asynchronous, and this request queues behind it.
	if _, err := view.RetrieveData("widgets"); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) set(pairs ...string) {
	f.t.Helper()
	data := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		data[key] = value
	}
	config, err := Parse(data)
	if err != nil {
		f.t.Fatal(err)
	}
	f.apply(logging.WithLogger(context.WithoutCancel(f.t.Context()), zap.NewNop().Sugar()), config)
}

func (f fixture) scrape() string {
	answer := httptest.NewRecorder()
	f.options.Health.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestPrometheusGoesOnAndOff(t *testing.T) {
	f := newFixture(t)
	counter, err := otel.Meter("test").Int64Counter("gadgets")
	if err != nil {
		t.Fatal(err)
	}
	counter.Add(t.Context(), 5)

	address := freeAddress(t)
	for range 2 {
		f.set("metrics-protocol=prometheus", "metrics-endpoint="+address)
		for _, want := range []string{
			`widgets_total{colour="red"} 1`, `widgets_total{colour=""} 1`, "widget_last 7",
			`widget_size_bucket{le="5"} 1`, `widget_size_bucket{le="10"} 2`, "widget_size_sum 10",
			"process_cpu_goroutines", "gadgets_total 5",
		} {
			if !strings.Contains(f.scrape(), "\n"+want) {
				t.Errorf("The health port lacks %s", want)
			}
		}
		if body, err := get("http://" + address + "/metrics"); !strings.Contains(body, "widget_last 7") {
			t.Errorf("metrics-endpoint lacks the metrics: %v", err)
		}

		f.set("metrics-protocol=none")
		if scraped := f.scrape(); strings.Contains(scraped, "widget") || !strings.Contains(scraped, "go_goroutines") {
			t.Errorf("With no protocol, the health port has:\n%s", scraped)
		}
		if _, err := get("http://" + address + "/metrics"); err == nil {
			t.Error("metrics-endpoint is still open")
		}
	}
}

func TestProfiling(t *testing.T) {
	f := newFixture(t)
	for _, step := range []struct {
		flag             bool
		keys             []string
		open, contention bool
	}{
		{},
		{keys: []string{"runtime-profiling=enabled"}, open: true},
		{keys: []string{"runtime-profiling=enabled", "runtime-contention-profiling=enabled"}, open: true, contention: true},
		{keys: []string{"runtime-profiling=disabled", "runtime-contention-profiling=enabled"}, flag: true},
		{flag: true, open: true},
	} {
		f.options.Profiling = step.flag
		f.set(step.keys...)
		body, _ := get("http://" + f.options.ProfilerAddress + "/debug/pprof/goroutine?debug=1")
		open, contention := strings.Contains(body, "goroutine profile"), runtime.SetMutexProfileFraction(-1) > 0
		if open != step.open || contention != step.contention {
			t.Errorf("After %+v the profiler is open: %v, with contention: %v", step, open, contention)
		}
	}
}

func TestABusyPortIsTriedAgain(t *testing.T) {
	f := newFixture(t)
	other, err := net.Listen("tcp", f.options.ProfilerAddress)
	if err != nil {
		t.Fatal(err)
	}
	f.set("runtime-profiling=enabled")
	other.Close()
	f.set("runtime-profiling=enabled")
	if _, err := get("http://" + f.options.ProfilerAddress + "/debug/pprof/"); err != nil {
		t.Error(err)
	}
}

// collector takes OTLP over gRPC and HTTP on one port, from clients that show its own certificate.
type collector struct {
	*httptest.Server
	secret *corev1.Secret
	// received is searched for names, which protobuf keeps as text.
	received program.Log
}

type metricsService struct {
	metricsservice.UnimplementedMetricsServiceServer
	io.Writer
}

func (s metricsService) Export(_ context.Context, r *metricsservice.ExportMetricsServiceRequest) (*metricsservice.ExportMetricsServiceResponse, error) {
	_, err := fmt.Fprint(s, r)
	return &metricsservice.ExportMetricsServiceResponse{}, err
}

type traceService struct {
	traceservice.UnimplementedTraceServiceServer
	io.Writer
}

func (s traceService) Export(_ context.Context, r *traceservice.ExportTraceServiceRequest) (*traceservice.ExportTraceServiceResponse, error) {
	_, err := fmt.Fprint(s, r)
	return &traceservice.ExportTraceServiceResponse{}, err
}

var keyPair = sync.OnceValues(func() ([]byte, []byte) {
	certificate, key, _ := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	return certificate, key
})

func newCollector(t *testing.T) *collector {
	t.Helper()
	certificate, key := keyPair()
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		t.Fatal(err)
	}
	c := &collector{secret: &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "otlp", ResourceVersion: "1"},
		Data:       map[string][]byte{"ca.crt": certificate, "tls.crt": certificate, "tls.key": key},
	}}

	services := grpc.NewServer()
	metricsservice.RegisterMetricsServiceServer(services, metricsService{Writer: &c.received})
	traceservice.RegisterTraceServiceServer(services, traceService{Writer: &c.received})
	mux := http.NewServeMux()
	mux.Handle("/", services)
	mux.HandleFunc("/v1/{signal}", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&c.received, r.Body) })

	c.Server = httptest.NewUnstartedServer(mux)
	c.EnableHTTP2 = true
	c.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair},
		ClientAuth:   tls.RequireAnyClientCert,
		VerifyPeerCertificate: func(raw [][]byte, _ [][]*x509.Certificate) error {
			if string(raw[0]) != string(pair.Certificate[0]) {
				return errors.New("a stranger")
			}
			return nil
		},
	}
	c.StartTLS()
	t.Cleanup(c.Close)
	return c
}

func span(t *testing.T, name string) {
	_, span := otel.Tracer("test").Start(t.Context(), name)
	span.End()
}

func TestOTLPWithTLSFromASecret(t *testing.T) {
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			c := newCollector(t)
			f := newFixture(t)
			sample := func(rate string) {
				endpoint := c.Listener.Addr().String()
				f.set("otlp-tls-secret=otlp", "metrics-export-interval=20ms", "tracing-sampling-rate="+rate,
					"metrics-protocol="+protocol, "metrics-endpoint="+endpoint, "tracing-protocol="+protocol, "tracing-endpoint="+endpoint)
			}

			sample("1")
			span(t, "before-the-secret")
			if got := f.metricsPart.settings.config.Protocol; got != "none" {
				t.Errorf("Metrics go by %s while the Secret is missing", got)
			}

			if _, err := f.options.Secrets.Create(t.Context(), c.secret, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
			sample("1")
			span(t, "sampled")
			sample("0")
			span(t, "skipped")
			await.Until(t, "an OpenCensus view and a span to arrive", func() error {
				if got := c.received.String(); !strings.Contains(got, "widget_size") || !strings.Contains(got, "sampled") {
					return fmt.Errorf("received %d other bytes", len(got))
				}
				return nil
			})
			f.set()
			if got := c.received.String(); strings.Contains(got, "skipped") || strings.Contains(got, "before-the-secret") {
				t.Error("A span arrived that should not have been sent")
			}
		})
	}
}

func TestCredentialsKeepTheLastGoodSecret(t *testing.T) {
	secret := newCollector(t).secret
	secret.Namespace = "system"
	secrets := fake.NewSimpleClientset(secret).CoreV1().Secrets("system")
	var c credentials
	load := func(version string, ca []byte) (*tls.Config, error) {
		secret.ResourceVersion, secret.Data["ca.crt"] = version, ca
		if _, err := secrets.Update(t.Context(), secret, metav1.UpdateOptions{}); err != nil {
			t.Fatal(err)
		}
		return c.load(t.Context(), secrets, "otlp")
	}

	good := secret.Data["ca.crt"]
	first, err := load("1", good)
	if same, _ := load("1", good); err != nil || first == nil || same != first {
		t.Fatalf("An unchanged Secret gave %p and %p: %v", first, same, err)
	}
	if kept, err := load("2", []byte("garbage")); err == nil || kept != first {
		t.Errorf("A broken Secret gave %p, %v; want an error and %p", kept, err, first)
	}
	if renewed, err := load("3", good); err != nil || renewed == first {
		t.Errorf("A renewed Secret gave %p, %v; want new settings", renewed, err)
	}
	if other, err := c.load(t.Context(), secrets, "another"); err == nil || other != nil {
		t.Errorf("Another name gave %p, %v; want an error and no settings", other, err)
	}
}
