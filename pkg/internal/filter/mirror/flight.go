package mirror

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
)

// maxInFlight bounds the copies on their way to one target. Further requests
// are served without a copy, so a slow mirror costs bounded memory, and takes
// nothing from the others.
const maxInFlight = 256

// flight is the copies on their way to one target.
type flight struct {
	ctx                       context.Context
	cancel                    context.CancelFunc
	seats                     chan struct{}
	answered, failed, skipped prometheus.Counter
}

type flightKey struct{ target string }

func sharedFlight(env filter.Env, target model.Template) (*flight, error) {
	results, err := filter.Counters(env, prometheus.CounterOpts{
		Name: "lintel_mirror_requests_total",
		Help: "Copies of requests, by result: answered, failed, or skipped because too many were in flight.",
	}, "result")
	if err != nil {
		return nil, err
	}
	return filter.Shared(env, flightKey{target.String()}, func() (*flight, error) {
		f := &flight{
			seats:    make(chan struct{}, maxInFlight),
			answered: results.WithLabelValues("answered"),
			failed:   results.WithLabelValues("failed"),
			skipped:  results.WithLabelValues("skipped"),
		}
		f.ctx, f.cancel = context.WithCancel(context.Background())
		return f, nil
	})
}

// board takes a seat, if one is free.
func (f *flight) board() bool {
	select {
	case f.seats <- struct{}{}:
		return true
	default:
		f.skipped.Inc()
		return false
	}
}

func (f *flight) land(answered bool) {
	<-f.seats
	if answered {
		f.answered.Inc()
	} else {
		f.failed.Inc()
	}
}

// Close gives up the copies that are still on their way.
func (f *flight) Close() error {
	f.cancel()
	return nil
}
