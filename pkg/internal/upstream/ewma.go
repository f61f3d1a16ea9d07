package upstream

import (
	"math"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/silence"
)

// latencyDecay is how fast a measurement is forgotten, which is also how a slow
// endpoint gets another chance.
const latencyDecay = 10 * time.Second

// latency is a moving average that follows a rise at once.
type latency struct {
	mu      sync.Mutex
	average float64
	updated time.Duration
}

func (l *latency) weight(now time.Duration) float64 {
	return math.Exp(-float64(now-l.updated) / float64(latencyDecay))
}

func (l *latency) observe(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := silence.Now()
	weight := l.weight(now)
	l.average, l.updated = max(float64(took), l.average*weight+float64(took)*(1-weight)), now
}

func (l *latency) score() float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.average * l.weight(silence.Now())
}

// fastestOfTwo draws two endpoints, so that replicas do not all rush to one.
type fastestOfTwo struct{ roundRobin }

func (f fastestOfTwo) pick(_ *exchange.Exchange, tried []exchange.Attempt) choice {
	count := len(f.endpoints)
	from := randomIndex(count)
	first := firstFit(f.endpoints, from, tried)
	if count == 1 {
		return choice{endpoint: first}
	}
	second := firstFit(f.endpoints, (from+1+randomIndex(count-1))%count, tried)
	if second.latency.score() < first.latency.score() {
		return choice{endpoint: second}
	}
	return choice{endpoint: first}
}
