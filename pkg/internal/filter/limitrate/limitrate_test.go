package limitrate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

const bodyBytes = 10_000

func serve(ctx context.Context, t *testing.T, config Config, prepare func(*exchange.Exchange)) (int64, error) {
	t.Helper()
	handler, err := config.Build(nil, exchange.HandlerFunc(func(x *exchange.Exchange) {
		x.Respond(http.StatusOK, "", bytes.Repeat([]byte{'x'}, bodyBytes))
		x.Response.FromBackend, x.Response.Buffered = true, true
		prepare(x)
	}))
	if err != nil {
		t.Fatal(err)
	}
	x := exchange.New(ctx, &exchange.Conn{}, nil)
	defer x.Release()
	handler.Serve(x)
	return io.Copy(io.Discard, x.Response.Body)
}

// The clock is synctest's, so the times are exact.
func TestPace(t *testing.T) {
	asItIs := func(*exchange.Exchange) {}
	override := func(rate string) func(*exchange.Exchange) {
		return func(x *exchange.Exchange) { x.Vars.Set(Variable, []byte(rate)) }
	}
	for name, tc := range map[string]struct {
		config  Config
		prepare func(*exchange.Exchange)
		want    time.Duration
	}{
		"capped":                  {Config{BytesPerSecond: 1000}, asItIs, 10 * time.Second},
		"after a free start":      {Config{BytesPerSecond: 1000, After: 6000}, asItIs, 4 * time.Second},
		"within the free start":   {Config{BytesPerSecond: 1, After: bodyBytes}, asItIs, 0},
		"no cap":                  {Config{}, asItIs, 0},
		"not buffered":            {Config{BytesPerSecond: 1000}, func(x *exchange.Exchange) { x.Response.Buffered = false }, 0},
		"overridden":              {Config{BytesPerSecond: 1000}, override("5000"), 2 * time.Second},
		"lifted":                  {Config{BytesPerSecond: 1000}, override("0"), 0},
		"overridden with rubbish": {Config{BytesPerSecond: 1000}, override("fast"), 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				if n, err := serve(t.Context(), t, tc.config, tc.prepare); n != bodyBytes || err != nil {
					t.Fatalf("%d bytes came, and %v", n, err)
				}
				if took := time.Since(start).Round(time.Millisecond); took != tc.want {
					t.Errorf("it took %s, want %s", took, tc.want)
				}
			})
		})
	}
}

func TestTheWaitEndsWithTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		if n, err := serve(ctx, t, Config{BytesPerSecond: 1}, func(*exchange.Exchange) {}); n != 3 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%d bytes came, and %v", n, err)
		}
	})
}
