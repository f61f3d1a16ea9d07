package traffic

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lintel.dev/lintel/test/await"
)

const (
	// pause is each client's, between two requests.
	pause = 20 * time.Millisecond
	// longestLoad ends a load whose test hangs.
	longestLoad = 5 * time.Minute
	// margin is how many requests must be answered before a load counts as begun, or as having outlasted an event.
	margin        = 20
	failuresShown = 10
)

type load struct {
	sent, failed atomic.Int64
}

// UnderLoad calls event while requests flow to each URL, and fails the test
// unless a backend answers every one of them with 200.
//
// Each URL gets two clients. One sends GETs on a connection that it keeps. The
// other opens a connection for each POST, which no client or proxy may retry.
func (p Proxy) UnderLoad(t testing.TB, urls []string, event func()) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), longestLoad)
	var (
		l       load
		clients sync.WaitGroup
	)
	defer func() {
		stop()
		clients.Wait()
		t.Logf("%d requests, of which %d failed", l.sent.Load(), l.failed.Load())
	}()
	for _, url := range urls {
		clients.Go(func() { l.client(ctx, t, p.transport(true), http.MethodGet, url, "") })
		clients.Go(func() { l.client(ctx, t, p.transport(false), http.MethodPost, url, "body") })
	}
	l.awaitMore(t)
	event()
	l.awaitMore(t)
}

func (l *load) client(ctx context.Context, t testing.TB, transport *http.Transport, method, url, body string) {
	defer transport.CloseIdleConnections()
	for ; ctx.Err() == nil; time.Sleep(pause) {
		// A request that has begun is seen through, so that the end of the load hides no failure.
		answer, err := send(context.WithoutCancel(ctx), transport, method, url, nil, body)
		if err == nil && (answer.Status != http.StatusOK || answer.Seen.Method != method) {
			err = fmt.Errorf("%s %s: status %d: %s", method, url, answer.Status, answer.Body)
		}
		l.sent.Add(1)
		if err != nil && l.failed.Add(1) <= failuresShown {
			t.Errorf("At %s a request failed: %v", time.Now().Format("15:04:05.000"), err)
		}
	}
}

func (l *load) awaitMore(t testing.TB) {
	t.Helper()
	goal := l.sent.Load() + margin
	await.Until(t, "the load to go on", func() error {
		if sent := l.sent.Load(); sent < goal {
			return fmt.Errorf("%d of %d requests are done", sent, goal)
		}
		return nil
	})
}
