package metrics

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// counted returns a handler, and a finished request that it counts.
func counted(tb testing.TB) (*handler, *exchange.Exchange) {
	all, shop := &collector{}, Object{"default", "shop"}
	all.configure(&Export{PerHost: true})
	x := exchange.New(tb.Context(), &exchange.Conn{}, nil)
	x.Route = &model.Origin{Namespace: shop.Namespace, Name: shop.Name, Service: "web", Path: "/shoes"}
	x.Request.Method, x.Request.Host, x.Response.Status = http.MethodGet, []byte("shop.test"), http.StatusOK
	x.Received, x.Sent = 120, 900
	x.Upstream.Attempts = append(x.Upstream.Attempts, exchange.Attempt{Header: time.Millisecond, Total: time.Millisecond})
	return &handler{all: all, names: []string{"shop.test"}, objects: map[Object]*objectSeries{shop: all.track(shop)}}, x
}

func TestCountingAllocatesNothing(t *testing.T) {
	h, x := counted(t)
	if allocations := testing.AllocsPerRun(1000, func() { h.Finish(x) }); allocations != 0 {
		t.Errorf("%v allocations for each request", allocations)
	}
}

func TestNoRequestIsLostBetweenGoroutines(t *testing.T) {
	const workers, each = 8, 1000
	h, x := counted(t)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for range each {
				h.Finish(x)
			}
		})
	}
	group.Wait()
	all := h.objects[Object{"default", "shop"}].series
	if len(all) != 1 {
		t.Fatalf("there are %d series", len(all))
	}
	for key, s := range all {
		sizes := written(t, s.histograms[responseSize].snapshot(h.all.shape.Load().labelValues(Object{}, key)))
		if s.requests.Load() != workers*each || sizes.GetSampleCount() != workers*each || sizes.GetSampleSum() != workers*each*900 {
			t.Errorf("%d requests were counted, with the sizes %v", s.requests.Load(), sizes)
		}
	}
}

func written(t *testing.T, metric prometheus.Metric) *dto.Histogram {
	t.Helper()
	var out dto.Metric
	if err := metric.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.GetHistogram()
}

func TestHistogramsAgreeWithTheLibrarys(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		number := rapid.Map(rapid.IntRange(0, 20), func(n int) float64 { return float64(n) / 2 })
		opts := prometheus.HistogramOpts{Name: "sizes", Buckets: bounds(rapid.SliceOfN(number, 1, 6).Draw(r, "buckets"), nil)}
		var ours histogram
		ours.init(&histogramFamily{opts: opts, desc: prometheus.NewDesc(opts.Name, "", nil, nil)})
		theirs := prometheus.NewHistogram(opts)
		for _, value := range rapid.SliceOfN(number, 1, 30).Draw(r, "values") {
			ours.observe(value)
			theirs.Observe(value)
		}
		want := written(t, theirs)
		want.CreatedTimestamp = nil
		if got := written(t, ours.snapshot(nil)); !proto.Equal(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func BenchmarkCounting(b *testing.B) {
	h, x := counted(b)
	for b.Loop() {
		h.Finish(x)
	}
}
