package nginx_test

import (
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func TestMirrorCopies(t *testing.T) {
	// This much is spooled to disk, which the request and its copy then share.
	body := strings.Repeat("0123456789", 20_000)
	for name, tc := range map[string]struct {
		path        string
		annotations Values
		want        ingresstest.Call
	}{
		"the same URI": {"$request_uri", Values{}, ingresstest.Call{Host: "127.0.0.1", Target: "/orders?dry=1", Body: body}},
		"a fixed path": {"/collect", Values{}, ingresstest.Call{Host: "127.0.0.1", Target: "/collect?dry=1", Body: body}},
		"variables":    {"/$ingress_name", Values{}, ingresstest.Call{Host: "127.0.0.1", Target: "/shop", Body: body}},
		"no path":      {"", Values{}, ingresstest.Call{Host: "127.0.0.1", Target: "/_mirror-?dry=1", Body: body}},
		"options": {
			"$request_uri", Values{"mirror-host": "copy.$host", "mirror-request-body": "off"}, ingresstest.Call{Host: "copy.shop.test", Target: "/orders?dry=1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := ingresstest.New(t)
			s.Echo("web", 1)
			shadow, copies := ingresstest.Record(ingresstest.Answer(http.StatusInternalServerError, "shadow"))
			tc.annotations["mirror-target"] = "http://" + s.Service("shadow", shadow)[0] + tc.path
			s.Ingress("shop", tc.annotations, "shop.test Prefix / web")

			reply := s.Do(http.MethodPost, "http://shop.test/orders?dry=1", strings.NewReader(body), "X-Tenant: north")
			if got := ingresstest.Received(t, reply).BodyBytes; got != int64(len(body)) {
				t.Errorf("the backend got %d bytes", got)
			}
			got := copies.Next(t)
			if got.Method != http.MethodPost || got.Host != tc.want.Host || got.Target != tc.want.Target || got.Body != tc.want.Body {
				t.Errorf("the copy is %s %s %s with %d bytes", got.Method, got.Host, got.Target, len(got.Body))
			}
			ingresstest.WantHeaders(t, got.Header, "X-Tenant: north")
		})
	}
}

func TestMirrorGetsOnlyAdmittedRequests(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	shadow, copies := ingresstest.Record(ingresstest.Answer(http.StatusOK, ""))
	target := "http://" + s.Service("shadow", shadow)[0] + "$request_uri"
	s.Ingress("closed", Values{"mirror-target": target, "denylist-source-range": "127.0.0.0/8"}, "shop.test Prefix /closed web")
	s.Ingress("open", Values{"mirror-target": target}, "shop.test Prefix /open web")
	s.WantStatus(http.StatusForbidden, "http://shop.test/closed")
	s.WantStatus(http.StatusOK, "http://shop.test/open")
	waitForMetric(t, s, 1, "lintel_mirror_requests_total", "result=answered")
	if first := copies.Next(t); first.Target != "/open" || len(copies) > 0 {
		t.Errorf("the mirror got %s and %d more", first.Target, len(copies))
	}
}

func TestMirrorThatHangsIsBounded(t *testing.T) {
	const inFlight, extra = 256, 5
	s := ingresstest.New(t)
	s.Echo("web", 1)
	release := make(chan struct{})
	shadow := s.Service("shadow", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	s.Ingress("shop", Values{"mirror-target": "http://" + shadow[0] + "/"}, "shop.test Prefix / web")
	client := s.Transport()
	for range inFlight + extra {
		ingresstest.WantReply(t, proxytest.Send(t, client, http.MethodGet, "http://shop.test/", nil), http.StatusOK)
	}
	waitForMetric(t, s, extra, "lintel_mirror_requests_total", "result=skipped")
	close(release)
	waitForMetric(t, s, inFlight, "lintel_mirror_requests_total", "result=answered")
}

func TestMirrorMayNotBeLocalToTheProxy(t *testing.T) {
	s := ingresstest.New(t, func(o *translate.Options) { o.AllowLocalTargets = false })
	s.Echo("web", 1)
	shadow, copies := ingresstest.Record(ingresstest.Answer(http.StatusOK, ""))
	_, port, _ := strings.Cut(s.Service("shadow", shadow)[0], ":")
	s.Ingress("shop", Values{"mirror-target": "http://$remote_addr:" + port + "/"}, "shop.test Prefix / web")
	s.Get("http://shop.test/")
	waitForMetric(t, s, 1, "lintel_mirror_requests_total", "result=failed")
	if len(copies) > 0 {
		t.Error("the copy was sent")
	}
}

func TestMirrorTargetThatIsNoURL(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	s.Ingress("shop", Values{"mirror-target": "shadow.test$request_uri"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusOK, "http://shop.test/")
	s.WantFinding(finding.Warning, "mirror-target", "URL")
}
