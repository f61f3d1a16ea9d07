// Package headroom tells how far the process is from running out of memory or descriptors.
package headroom

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	sampleEvery  = 20 * time.Millisecond
	collectEvery = time.Second
)

// Memory compares what is in use with GOMEMLIMIT. It looks only when it is asked.
type Memory struct {
	short      atomic.Bool
	nextSample atomic.Int64

	mu          sync.Mutex
	nextCollect time.Duration
}

// Short reports whether three quarters of the limit are in use. The rest is for the collector to work
// in, and for the requests that have been let in and have yet to take their buffers.
func (m *Memory) Short() bool {
	if now := silence.Now(); now >= time.Duration(m.nextSample.Load()) && m.mu.TryLock() {
		defer m.mu.Unlock()
		m.nextSample.Store(int64(now + sampleEvery))
		// Only a collection shows that memory was freed, and a process that takes no work starts none.
		if m.short.Store(nearLimit()); m.short.Load() && now >= m.nextCollect {
			m.nextCollect = now + collectEvery
			go runtime.GC()
		}
	}
	return m.short.Load()
}

func nearLimit() bool {
	samples := []metrics.Sample{{Name: "/gc/gomemlimit:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	limit, used := samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()
	return used > limit/4*3
}
