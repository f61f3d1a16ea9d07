package nginx_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/await"
)

const (
	metricPrefix   = "nginx_ingress_controller_"
	metricRequests = metricPrefix + "requests"
)

// metricSeries returns those of a family that have each "label=value".
func metricSeries(t *testing.T, s *ingresstest.Site, family string, labels ...string) (found []*dto.Metric) {
	t.Helper()
	families, err := s.Gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range families {
		for _, series := range f.GetMetric() {
			lacks := func(label string) bool {
				return !slices.ContainsFunc(series.GetLabel(), func(l *dto.LabelPair) bool { return l.GetName()+"="+l.GetValue() == label })
			}
			if f.GetName() == family && !slices.ContainsFunc(labels, lacks) {
				found = append(found, series)
			}
		}
	}
	return found
}

// waitForMetric waits until the values, or the counts of histograms, add up to want.
func waitForMetric(t *testing.T, s *ingresstest.Site, want float64, family string, labels ...string) {
	t.Helper()
	await.Until(t, fmt.Sprint(family, labels, " to be ", want), func() error {
		var sum float64
		for _, series := range metricSeries(t, s, family, labels...) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
		if sum != want {
			return fmt.Errorf("it is %v, of %v", sum, metricSeries(t, s, family))
		}
		return nil
	})
}

func metricsSite(t *testing.T, flags translate.Metrics) *ingresstest.Site {
	flags.Enabled = true
	s := ingresstest.New(t, func(o *translate.Options) { o.Metrics = flags })
	s.Service("web", ingresstest.Answer(http.StatusCreated, strings.Repeat("x", 5000)))
	s.Ingress("shop", Values{"server-alias": "store.test"}, "shop.test Prefix /shoes web", "*.shop.test Prefix / web")
	return s
}

func TestMetricsAreOffByDefault(t *testing.T) {
	s := ingresstest.New(t)
	if series := metricSeries(t, s, metricPrefix+"build_info"); len(series) > 0 {
		t.Errorf("got %v", series)
	}
}

func TestMetricsOfARequest(t *testing.T) {
	t.Setenv("POD_NAME", "proxy-7")
	t.Setenv("POD_NAMESPACE", "edge")
	s := metricsSite(t, translate.Metrics{PerHost: true})
	s.Get("http://a.shop.test/")
	s.Get("http://unknown.test/")
	s.Do(http.MethodPut, "http://SHOP.test/shoes/9?size=4", strings.NewReader(strings.Repeat("y", 700)))

	labels := []string{
		"controller_namespace=edge", "controller_class=k8s.io/ingress-nginx", "controller_pod=proxy-7",
		"namespace=default", "ingress=shop", "service=web", "path=/shoes", "method=PUT", "status=201", "canary=", "host=shop.test",
	}
	waitForMetric(t, s, 1, metricRequests, labels...)
	for family, want := range map[string]struct {
		buckets     int
		least, most float64
	}{
		"request_duration_seconds": {11, 1e-6, 60}, "response_duration_seconds": {11, 1e-6, 60},
		"header_duration_seconds": {11, 1e-6, 60}, "connect_duration_seconds": {11, 0, 60},
		"request_size": {10, 750, 1000}, "response_size": {10, 5050, 5300}, "bytes_sent": {7, 5050, 5300},
	} {
		waitForMetric(t, s, 1, metricPrefix+family, labels...)
		all := metricSeries(t, s, metricPrefix+family)
		histogram := all[0].GetHistogram()
		if sum := histogram.GetSampleSum(); len(all) != 1 || len(all[0].GetLabel()) != len(labels) ||
			len(histogram.GetBucket()) != want.buckets || sum < want.least || sum > want.most {
			t.Errorf("%s is %v", family, all)
		}
	}
	s.Get("http://store.test/shoes")
	waitForMetric(t, s, 1, metricRequests, "host=store.test")
}

func TestMetricsOfTheProxy(t *testing.T) {
	s := metricsSite(t, translate.Metrics{})
	client := s.Transport()
	for range 2 {
		proxytest.Send(t, client, http.MethodGet, "http://unknown.test/", nil)
	}
	waitForMetric(t, s, 2, metricPrefix+"nginx_process_requests_total")
	waitForMetric(t, s, 1, metricPrefix+"nginx_process_connections_total", "state=handled")
	waitForMetric(t, s, 1, metricPrefix+"nginx_process_connections", "state=waiting")
	waitForMetric(t, s, 1, metricPrefix+"nginx_process_num_procs")
	waitForMetric(t, s, 1, metricPrefix+"config_last_reload_successful")
	waitForMetric(t, s, 1, metricPrefix+"build_info")

	hash := func() float64 { return metricSeries(t, s, metricPrefix+"config_hash")[0].GetGauge().GetValue() }
	before, reloads := hash(), metricSeries(t, s, metricPrefix+"success")[0].GetCounter().GetValue()
	s.Ingress("blog", nil, "blog.test Prefix / web")
	waitForMetric(t, s, reloads+1, metricPrefix+"success")
	if hash() == before {
		t.Error("config_hash did not change")
	}
}

func TestMetricsOfCanariesAndFailures(t *testing.T) {
	s := metricsSite(t, translate.Metrics{PerHost: true})
	s.Echo("next", 1)
	s.Ingress("shop-canary", Values{"canary": "true", "canary-weight": "100"}, "shop.test Prefix /shoes next")
	s.Get("http://shop.test/shoes")
	waitForMetric(t, s, 1, metricRequests, "ingress=shop", "service=web", "canary=default-next-80")

	s.Service("flaky", ingresstest.Answer(http.StatusBadGateway, ""))
	s.Ingress("retried", Values{"proxy-next-upstream": "http_502"}, "shop.test Prefix /retried flaky")
	s.Ingress("closed", Values{"custom-headers": "default/absent"}, "shop.test Prefix /closed web")
	for ingress, status := range map[string]string{"retried": "502", "closed": "503"} {
		s.Get("http://shop.test/" + ingress)
		waitForMetric(t, s, 1, metricPrefix+"bytes_sent", "ingress="+ingress, "status="+status)
		if series := metricSeries(t, s, metricPrefix+"response_duration_seconds", "ingress="+ingress); len(series) > 0 {
			t.Errorf("the backend's time was recorded: %v", series)
		}
	}
}

func TestMetricsLastAsLongAsTheirIngress(t *testing.T) {
	s := metricsSite(t, translate.Metrics{PerHost: true})
	s.Ingress("blog", nil, "shop.test Prefix /blog web")
	s.Get("http://shop.test/shoes")
	s.Get("http://shop.test/blog")
	waitForMetric(t, s, 2, metricRequests)

	s.Configure(Values{"hsts": "false"})
	s.Delete(translate.Ingress, "blog")
	s.Get("http://shop.test/shoes")
	waitForMetric(t, s, 2, metricRequests, "ingress=shop")
	if series := metricSeries(t, s, metricPrefix+"request_size", "ingress=blog"); len(series) > 0 {
		t.Errorf("a deleted Ingress has %v", series)
	}
}

func TestMetricsLabelsAreBounded(t *testing.T) {
	const kept, beyond = 256, 4
	s := metricsSite(t, translate.Metrics{PerHost: true, PerUndefinedHost: true, Exclude: []string{"request_size"}})
	conn := s.Dial(proxytest.HTTP)
	go func() { _, _ = io.Copy(io.Discard, conn) }()
	for i := range kept + beyond {
		fmt.Fprintf(conn, "X%c / HTTP/1.1\r\nHost: %d.shop.test\r\n\r\n", 'A'+i%26, i)
	}
	waitForMetric(t, s, beyond, metricRequests, "host=other", "method=other")
	waitForMetric(t, s, 1, metricRequests, "host=0.shop.test", "method=other")
	if count := len(metricSeries(t, s, metricRequests)); count != kept+1 {
		t.Errorf("there are %d series", count)
	}
}

func TestMetricsFlags(t *testing.T) {
	s := metricsSite(t, translate.Metrics{
		StatusClasses: true, Exclude: []string{"request_size", metricPrefix + "header_duration_seconds"},
		TimeBuckets: []float64{600}, LengthBuckets: []float64{1e6, 10}, SizeBuckets: []float64{1, 2, 1e4}, BucketFactor: 1.1, MaxBuckets: 100,
	})
	s.Get("http://a.shop.test/")
	waitForMetric(t, s, 1, metricPrefix+"connect_duration_seconds", "status=2xx")
	if labels := fmt.Sprint(metricSeries(t, s, metricRequests)[0].GetLabel()); strings.Contains(labels, `"host"`) {
		t.Errorf("the labels are %s", labels)
	}
	for family, want := range map[string]string{
		"request_size": "", "header_duration_seconds": "",
		"request_duration_seconds": "600:1 native", "response_size": "10:0 1e+06:1 native", "bytes_sent": "1:0 2:0 10000:1 ",
	} {
		var got strings.Builder
		for _, series := range metricSeries(t, s, metricPrefix+family) {
			for _, bucket := range series.GetHistogram().GetBucket() {
				fmt.Fprintf(&got, "%v:%d ", bucket.GetUpperBound(), bucket.GetCumulativeCount())
			}
			if len(series.GetHistogram().GetPositiveSpan()) > 0 {
				got.WriteString("native")
			}
		}
		if got.String() != want {
			t.Errorf("%s has the buckets %q, want %q", family, got.String(), want)
		}
	}
}
