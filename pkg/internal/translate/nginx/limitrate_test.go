package nginx_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
)

// A capped response would take a quarter of an hour, so a slow machine cannot be mistaken for a cap.
func TestLimitRate(t *testing.T) {
	const size = 1 << 20
	for name, tc := range map[string]struct {
		config, annotations Values
		header              string
		// free is how much comes at once.
		free int
	}{
		"annotations":          {nil, Values{"proxy-buffering": "on", "limit-rate": "1", "limit-rate-after": "64"}, "", 64 << 10},
		"the ConfigMap":        {Values{"proxy-buffering": "on", "limit-rate": "1", "limit-rate-after": "32"}, nil, "", 32 << 10},
		"an Ingress opts out":  {Values{"proxy-buffering": "on", "limit-rate": "1"}, Values{"limit-rate": "0"}, "", size},
		"without buffering":    {nil, Values{"limit-rate": "1"}, "", size},
		"the backend's cap":    {nil, Values{"proxy-buffering": "on"}, "1024", 0},
		"the backend lifts it": {nil, Values{"proxy-buffering": "on", "limit-rate": "1"}, "off", size},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := ingresstest.New(t)
			s.Configure(tc.config)
			s.Service("web", ingresstest.Answer(http.StatusOK, strings.Repeat("x", size), "X-Accel-Limit-Rate: "+tc.header))
			s.Ingress("shop", tc.annotations, "shop.test Prefix / web")
			if tc.free == size {
				if got := len(s.Get("http://shop.test/").Body); got != size {
					t.Errorf("%d bytes came", got)
				}
				return
			}

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://shop.test/", nil)
			start := time.Now()
			response, err := s.Transport().RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			time.AfterFunc(30*time.Second, cancel)
			if _, err := io.CopyN(io.Discard, response.Body, int64(tc.free+256)); err != nil {
				t.Fatalf("the free start and a little more did not come: %v", err)
			}
			time.AfterFunc(200*time.Millisecond, cancel)
			more, _ := io.Copy(io.Discard, response.Body)
			if allowed := int64(1024 * (time.Since(start).Seconds() + 1)); more > allowed {
				t.Errorf("%d more bytes came, where the cap allows %d", more, allowed)
			}
		})
	}
}

func TestLimitRateWithoutBufferingIsReported(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	s.Ingress("shop", Values{"limit-rate": "1"}, "shop.test Prefix / web")
	s.WantFinding(finding.Warning, "limit-rate", "proxy-buffering")
}
