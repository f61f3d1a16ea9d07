//go:build linux && suite

package scale_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

const (
	// probePause is between the requests that look for a change, and changePause between changes.
	probePause  = 500 * time.Microsecond
	changePause = 20 * time.Millisecond
)

// A change is written to the API server. It returns the request that shows it, and the backend that must answer.
type change func(i int) (target, byte, error)

// series makes one change after another. It returns the cells for the time from the API server's answer to the
// first good response (median, 99th percentile, and how many there were), and the one for the CPU time of each.
func (u *subject) series(b *testing.B, next change) (latency, cpu string) {
	c := &client{address: u.address}
	defer c.close()
	var times []time.Duration
	before := u.cpuTime(b)
	for end := time.Now().Add(*seriesTime); len(times) < *changes && time.Now().Before(end); time.Sleep(changePause) {
		t, backend, err := next(len(times))
		must(b, err)
		written := time.Now()
		if !c.await(t, backend, probePause) {
			return tooSlow(), ""
		}
		times = append(times, time.Since(written))
	}
	return summarize(times, u.cpuTime(b)-before)
}

func summarize(times []time.Duration, cpuTime time.Duration) (latency, cpu string) {
	return fmt.Sprintf("%s / %s (%d)", milliseconds(quantile(times, 0.5)), milliseconds(quantile(times, 0.99)), len(times)),
		milliseconds(cpuTime / time.Duration(len(times)))
}

func tooSlow() string { return "over " + patience.String() }

// quantile goes by the nearest rank.
func quantile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}
