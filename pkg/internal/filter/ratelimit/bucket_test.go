package ratelimit

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// nginxBucket is nginx's arithmetic, in thousandths of a request.
type nginxBucket struct {
	seen         bool
	excess, last int
}

func (b *nginxBucket) take(perSecond, burst, millis int) bool {
	excess := 0
	if b.seen {
		excess = max(0, b.excess-perSecond*(millis-b.last)+1000)
	}
	if excess > burst*1000 {
		return false
	}
	*b = nginxBucket{true, excess, millis}
	return true
}

func TestBucketAdmitsWhatNginxDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		perSecond, burst := rapid.IntRange(1, 50).Draw(t, "rate"), rapid.IntRange(0, 10).Draw(t, "burst")
		zone, reference, millis := newRateZone(1), nginxBucket{}, 0
		// Eighths of a second are exact in both arithmetics.
		for _, eighths := range rapid.SliceOf(rapid.SampledFrom([]int{0, 0, 0, 0, 1, 2, 20})).Draw(t, "pauses") {
			millis += 125 * eighths
			_, got := zone.take(1, shape{float64(perSecond), float64(burst)}, time.UnixMilli(int64(millis)))
			if want := reference.take(perSecond, burst, millis); got != want {
				t.Fatalf("at %d ms admitted = %v, want %v", millis, got, want)
			}
		}
	})
}

func TestZoneIsBoundedAndKeepsItsBusyClients(t *testing.T) {
	const clients, busy = 100, client(0)
	zone, oncePerSecond, now := newRateZone(clients), shape{perSecond: 1}, time.Now()
	zone.take(busy, oncePerSecond, now)
	for who := range client(10 * clients) {
		zone.take(1+who, oncePerSecond, now)
		if _, admitted := zone.take(busy, oncePerSecond, now); admitted {
			t.Fatalf("%d other clients made the zone forget a busy one", 1+who)
		}
	}
	if got := zone.buckets.Len(); got != clients {
		t.Errorf("the zone holds %d buckets, want %d", got, clients)
	}
	for who := range client(clients) {
		now = now.Add(time.Minute)
		zone.take(1_000_000+who, oncePerSecond, now)
	}
	if got := zone.buckets.Len(); got != 1 {
		t.Errorf("after the crowd left the zone holds %d buckets, want 1", got)
	}
}
