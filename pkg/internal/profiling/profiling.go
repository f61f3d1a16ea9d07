// Package profiling serves the Go profiler.
package profiling

import (
	"net/http"
	"net/http/pprof"
	"runtime"
	"time"
)

const (
	// One contended lock in this many is recorded.
	mutexFraction = 10
	// One blocking event is recorded for about this much time spent blocked.
	blockRate = 10 * time.Microsecond
)

// Handler serves /debug/pprof/.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}

// SetContention starts or stops filling the mutex and block profiles, which slows the process a little.
func SetContention(on bool) {
	fraction, rate := 0, 0
	if on {
		fraction, rate = mutexFraction, int(blockRate)
	}
	runtime.SetMutexProfileFraction(fraction)
	runtime.SetBlockProfileRate(rate)
}
