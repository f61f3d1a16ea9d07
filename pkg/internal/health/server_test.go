package health

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

func expect(t *testing.T, s *Server, path string, status int, text string) {
	t.Helper()
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	if answer.Code != status || !strings.Contains(answer.Body.String(), text) {
		t.Errorf("GET %s = %d %q, want %d with %q", path, answer.Code, answer.Body, status, text)
	}
}

func TestProbes(t *testing.T) {
	s := NewServer("/alive/{x")
	problem := errors.New("none yet")
	s.Ready.Add("routes", func() error { return problem })

	expect(t, s, "/healthz", 200, "ok")
	expect(t, s, "/alive/%7Bx", 200, "ok")
	expect(t, s, "/other", 404, "")
	expect(t, s, "/readyz", 503, "[+]shutdown ok\n[-]routes failed: none yet")

	problem = nil
	expect(t, s, "/readyz?verbose", 200, "[+]routes ok")

	s.BeginShutdown()
	for _, path := range []string{"/healthz", "/readyz", "/alive/%7Bx"} {
		expect(t, s, path, 503, "[-]shutdown failed")
	}
}

func TestOneFailingGathererHidesNoOther(t *testing.T) {
	s := NewServer("")
	s.AddGatherer(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return nil, errors.New("broken") }))
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "answer"}, func() float64 { return 42 }))
	s.AddGatherer(registry)

	for _, family := range []string{"answer 42", "go_goroutines", "promhttp_metric_handler_requests_total"} {
		expect(t, s, "/metrics", 200, family)
	}
}
