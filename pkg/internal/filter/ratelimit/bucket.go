package ratelimit

import (
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/lru"
)

// shape is how fast a bucket drains, and how many requests may be ahead of a new one.
type shape struct {
	perSecond, burst float64
}

func (s shape) timeToDrain(requests float64) time.Duration {
	return time.Duration(requests / s.perSecond * float64(time.Second))
}

// bucket held that many requests at a time. An empty one is as good as none.
type bucket struct {
	requests float64
	at       time.Time
}

func (b bucket) heldAt(now time.Time, s shape) float64 {
	return max(0, b.requests-s.perSecond*max(0, now.Sub(b.at).Seconds()))
}

// rateZone holds the buckets of many clients.
type rateZone struct {
	mutex   sync.Mutex
	buckets *lru.Cache[client, bucket]
}

func newRateZone(clients int) *rateZone { return &rateZone{buckets: lru.New[client, bucket](clients)} }

// take adds a request to a client's bucket if there is room, and returns how
// many are ahead of it.
func (z *rateZone) take(who client, s shape, now time.Time) (ahead float64, admitted bool) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	b := z.buckets.Get(who)
	if b == nil {
		// Dropping two for each one added lets the zone shrink after a crowd.
		z.buckets.Prune(2, func(old bucket) bool { return old.heldAt(now, s) == 0 })
		z.buckets.Put(who, bucket{requests: 1, at: now}, 1)
		return 0, true
	}
	if ahead = b.heldAt(now, s); ahead > s.burst {
		return ahead, false
	}
	b.requests = ahead + 1
	if now.After(b.at) {
		b.at = now
	}
	return ahead, true
}

// giveBack undoes a take.
func (z *rateZone) giveBack(who client) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	if b := z.buckets.Get(who); b != nil {
		b.requests = max(0, b.requests-1)
	}
}
