package ingress

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/kubernetes/fake"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/enginemetrics"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

func TestNginxFamilies(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "system")
	t.Setenv("POD_NAME", "pod")
	certificate := traffic.NewAuthority(t).Issue(t, "shop.test")
	f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
	f.apply(ingress("web", withTLS), ingress("lost", withTLS, toMissingService))
	f.apply(tlsSecret(certificate))

	var leader leadership
	handler := promhttp.HandlerFor(enginemetrics.New(flags.Defaults(), f.translation.Engine, leader.get), promhttp.HandlerOpts{})
	expect := func(present bool, series ...string) {
		t.Helper()
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
		for _, s := range series {
			if answer.Code != http.StatusOK || strings.Contains(answer.Body.String(), "\nnginx_ingress_controller_"+s) != present {
				t.Fatalf("Want %s present: %v, in:\n%s", s, present, answer.Body)
			}
		}
	}
	const (
		election = `leader_election_status{controller_class="k8s.io/ingress-nginx",controller_namespace="system",controller_pod="pod",name="ingress-controller-leader"}`
		orphan   = `orphan_ingress{controller_class="k8s.io/ingress-nginx",controller_namespace="system",controller_pod="pod",ingress=%q,namespace="shop",type=%q} %d`
	)
	host := fmt.Sprintf(`{class="k8s.io/ingress-nginx",host="shop.test",identifier="-%s",`, certificate.SerialNumber)

	expect(false, election, "ssl_expire_time_seconds")
	expect(true,
		fmt.Sprintf(orphan, "lost", "no-service", 1), fmt.Sprintf(orphan, "lost", "no-endpoint", 0), fmt.Sprintf(orphan, "web", "no-endpoint", 0),
		fmt.Sprintf(`ssl_certificate_info%sissuer_common_name="test authority",issuer_organization="",namespace="shop",`+
			`public_key_algorithm="ECDSA",secret_name="tls",serial_number="%s"} 1`, host, certificate.SerialNumber))

	leader.set(reconciler.UniversalBucket(), true)
	expect(true, election+" 1", fmt.Sprintf(`ssl_expire_time_seconds%snamespace="shop",secret_name="tls"} %g`, host, float64(certificate.NotAfter.Unix())))
	leader.set(reconciler.UniversalBucket(), false)
	expect(true, election+" 0")

	slice, _ := translate.KeyOf(webEndpoints())
	lost := translate.Key{Kind: translate.Ingress, Namespace: namespace, Name: "lost"}
	f.step(feed.Change{Key: slice, Err: translate.ErrNotFound}, feed.Change{Key: lost, Err: translate.ErrNotFound})
	expect(true, fmt.Sprintf(orphan, "web", "no-endpoint", 1))
	expect(false, fmt.Sprintf(orphan, "lost", "no-service", 1))
}

func TestGauges(t *testing.T) {
	certificate := traffic.NewAuthority(t).Issue(t, "shop.test")
	f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
	f.proxy.rejects = "odd"
	f.apply(ingress("web", withTLS), ingress("odd"), ingress("bad", annotated("configuration-snippet", "return 204;")))
	f.apply(tlsSecret(certificate))

	var got []string
	for _, metric := range (gauges{f.translation}).Read() {
		for _, series := range metric.TimeSeries {
			got = append(got, fmt.Sprint(metric.Descriptor.Name, " ", series.LabelValues[len(series.LabelValues)-1].Value, " ", series.Points[0].Value))
		}
	}
	for _, want := range []string{
		"lintel_ingresses served 1", "lintel_ingresses rejected 1", "lintel_ingresses refused 1", "lintel_ingresses waiting 0",
		"lintel_findings invalid 1", fmt.Sprint("lintel_certificate_expiry_timestamp_seconds tls ", certificate.NotAfter.Unix()),
	} {
		if !slices.Contains(got, want) {
			t.Errorf("No %q among %q", want, got)
		}
	}
}
