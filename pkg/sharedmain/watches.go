package sharedmain

import (
	"context"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	readyPoll = time.Second
	// longestHold lets informers report an outage that lasts.
	longestHold = time.Minute
)

// heldWatches keeps a watch that cannot reach the API server waiting until that is ready. An informer
// that saw each failure would back off for up to a minute. Replicas would then return at very
// different times, and a proxy that changed between them would go back to endpoints long gone.
type heldWatches struct{ next http.RoundTripper }

func holdWatches(next http.RoundTripper) http.RoundTripper { return heldWatches{next} }

func (h heldWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := h.next.RoundTrip(request)
	if err == nil || request.URL.Query().Get("watch") != "true" || !h.awaitReady(request) {
		return response, err
	}
	return h.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (h heldWatches) WrappedRoundTripper() http.RoundTripper { return h.next }

// awaitReady goes by /readyz, since a server that is starting accepts connections and refuses their requests.
func (h heldWatches) awaitReady(watch *http.Request) bool {
	base, _, _ := strings.Cut(watch.URL.Path, "/api")
	return wait.PollUntilContextTimeout(watch.Context(), wait.Jitter(readyPoll, 1), longestHold, true, func(ctx context.Context) (bool, error) {
		probe := watch.Clone(ctx)
		probe.URL.Path, probe.URL.RawPath, probe.URL.RawQuery = base+"/readyz", "", ""
		response, err := h.next.RoundTrip(probe)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	}) == nil
}
