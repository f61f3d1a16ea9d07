package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"lintel.dev/lintel/test/await"
)

// This test is here because the race detector's pools allocate, and the binary is built without it.
func TestAPlainRequestAllocatesNothing(t *testing.T) {
	t.Parallel()
	const clients, requestsEach = 16, 50
	for name, size := range map[string]int{"small": 1 << 10, "large": 100 << 10} {
		t.Run(name, func(t *testing.T) {
			body := make([]byte, size)
			s := serve(t, ingress("shop"), "-f", "-", "--enable-metrics", "--profiling", backend(t, "default/web", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", fmt.Sprint(size))
				_, _ = w.Write(body)
			})))
			transport := &http.Transport{MaxIdleConnsPerHost: clients}
			defer transport.CloseIdleConnections()
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.HTTP+"/shoes?size=4", nil)
			must(t, err)
			request.Host = "shop.test"
			await.Until(t, "a run with far fewer allocations than requests", func() error {
				// Asking for the count allocates a little, and so do connections that are new or have rested.
				before := s.allocations(t)
				var load errgroup.Group
				for range clients {
					load.Go(func() error { return fetch(transport, request, requestsEach, size) })
				}
				must(t, load.Wait())
				if made := s.allocations(t) - before; made > clients*requestsEach/2 {
					return fmt.Errorf("%d allocations for %d requests", made, clients*requestsEach)
				}
				return nil
			})
		})
	}
}

func fetch(transport *http.Transport, request *http.Request, times, size int) error {
	for range times {
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		n, _ := io.Copy(io.Discard, response.Body)
		if response.Body.Close(); n != int64(size) {
			return fmt.Errorf("got %s with %d bytes", response.Status, n)
		}
	}
	return nil
}

func (s *server) allocations(t *testing.T) (count int) {
	t.Helper()
	// This count is exact, where that among the metrics lags by thousands.
	page, err := s.profiler.Get(t.Context(), "http://profiler/debug/pprof/heap?debug=1", nil)
	must(t, err)
	_, figure, _ := strings.Cut(page.Body, "\n# Mallocs = ")
	_, err = fmt.Sscan(figure, &count)
	must(t, err)
	return count
}
