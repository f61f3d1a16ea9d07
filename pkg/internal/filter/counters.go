package filter

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
)

// Counters returns the proxy's counter family of that name, and registers it on
// first use. It lasts as long as the proxy, so its labels must be few.
func Counters(env Env, opts prometheus.CounterOpts, labels ...string) (*prometheus.CounterVec, error) {
	counters := prometheus.NewCounterVec(opts, labels)
	err := env.Metrics().Register(counters)
	if earlier, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if counters, ok := earlier.ExistingCollector.(*prometheus.CounterVec); ok {
			return counters, nil
		}
	}
	return counters, err
}
