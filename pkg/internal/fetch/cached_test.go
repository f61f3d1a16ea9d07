package fetch

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestCachedValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			cache Cached[int]
			loads int
			down  error
		)
		load := func() (*int, error) {
			loads++
			return new(loads), down
		}
		// The value is the number of the load that made it, and 0 is an error.
		expect := func(after time.Duration, want, wantLoads int) {
			t.Helper()
			time.Sleep(after)
			got := 0
			if value, err := cache.Get(load); err == nil {
				got = *value
			}
			if synctest.Wait(); got != want || loads != wantLoads {
				t.Errorf("got %d after %d loads, want %d after %d", got, loads, want, wantLoads)
			}
		}
		expect(0, 1, 1)
		expect(time.Minute, 1, 1)
		expect(refreshAfter, 1, 2)
		for range 5 {
			cache.Doubt(load)
		}
		expect(0, 3, 3)
		down = errors.New("down")
		expect(time.Hour, 3, 4)
		expect(0, 3, 4)
		expect(maxAge, 0, 5)
		down = nil
		expect(retryAfter, 6, 6)
	})
}
