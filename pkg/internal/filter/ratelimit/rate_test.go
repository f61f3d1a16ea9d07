package ratelimit

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
)

// sharing is the part of a proxy that limits need. It lets the tests run on a fake clock.
type sharing struct {
	filter.Env
	state map[any]any
}

func (s sharing) Share(key any, create func() (any, error)) (_ any, err error) {
	if s.state[key] == nil {
		s.state[key], err = create()
	}
	return s.state[key], err
}

func build(t *testing.T, env sharing, c Config) exchange.Handler {
	h, err := c.Build(env, exchange.HandlerFunc(func(x *exchange.Exchange) { x.Respond(200, "", nil) }))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// send returns how long a request took, its status and its $limit_req_status.
func send(ctx context.Context, h exchange.Handler) string {
	x := exchange.New(ctx, &exchange.Conn{}, nil)
	defer x.Release()
	h.Serve(x)
	return fmt.Sprintf("%v %d %s", time.Since(x.Start), x.Response.Status, x.Variable(rateVariable))
}

func perSecond(zone string, burst, undelayed int) Rate {
	return Rate{Limit: Limit{Zone: zone, Key: model.Literal("all")}, Requests: 1, Per: time.Second, Burst: burst, Undelayed: undelayed}
}

func TestFiveRequestsAtOnce(t *testing.T) {
	dry := perSecond("a", 2, 1)
	dry.DryRun = true
	for about, c := range map[string]struct {
		rate Rate
		want []string
	}{
		"no delay": {perSecond("a", 3, 3), []string{"0s 200 PASSED", "0s 200 PASSED", "0s 200 PASSED", "0s 200 PASSED", "0s 503 REJECTED"}},
		"delay":    {perSecond("a", 3, 1), []string{"0s 200 PASSED", "0s 200 PASSED", "1s 200 DELAYED", "2s 200 DELAYED", "0s 503 REJECTED"}},
		"dry run":  {dry, []string{"0s 200 PASSED", "0s 200 PASSED", "0s 200 DELAYED_DRY_RUN", "0s 200 REJECTED_DRY_RUN", "0s 200 REJECTED_DRY_RUN"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := build(t, sharing{state: map[any]any{}}, Config{Rates: []Rate{c.rate}})
			got := make([]string, 5)
			var requests sync.WaitGroup
			for i := range got {
				requests.Go(func() { got[i] = send(t.Context(), h) })
				synctest.Wait()
			}
			if requests.Wait(); !slices.Equal(got, c.want) {
				t.Errorf("%s: %q, want %q", about, got, c.want)
			}
		})
	}
}

func TestDelayEndsWithItsClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := build(t, sharing{state: map[any]any{}}, Config{Rates: []Rate{perSecond("a", 1, 0)}})
		send(t.Context(), h)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if got, want := send(ctx, h), "1ms 499 DELAYED"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestRefusedRequestIsCountedNowhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env, wide := sharing{state: map[any]any{}}, perSecond("wide", 1, 1)
		both, one := build(t, env, Config{Rates: []Rate{wide, perSecond("narrow", 0, 0)}}), build(t, env, Config{Rates: []Rate{wide}})
		var got []string
		for _, h := range []exchange.Handler{both, both, both, one, one} {
			got = append(got, send(t.Context(), h))
		}
		if want := []string{"0s 200 PASSED", "0s 503 REJECTED", "0s 503 REJECTED", "0s 200 PASSED", "0s 503 REJECTED"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestReroutedRequestIsCountedOnce(t *testing.T) {
	rate := perSecond("a", 0, 0)
	h := build(t, sharing{state: map[any]any{}}, Config{Rates: []Rate{rate}, Connections: []Connections{{Limit: rate.Limit, Max: 1}}})
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	defer x.Release()
	h.Serve(x)
	x.Reroute()
	if h.Serve(x); x.Response.Status != 200 {
		t.Errorf("status = %d, want 200", x.Response.Status)
	}
}
