package fetch

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

const (
	// refreshAfter is the age at which a value is fetched again, in the background.
	refreshAfter = 5 * time.Minute
	// maxAge is how long a value outlasts a source that is down.
	maxAge = 24 * time.Hour
	// retryAfter spaces the attempts that follow a failure.
	retryAfter = time.Second
	// doubtAfter spaces the fetches that clients can cause.
	doubtAfter = 10 * time.Second
)

var errTooOld = errors.New("the last copy is too old")

// Cached is a fetched value that many requests use. The zero value is ready.
// It has no goroutine of its own: requests bring the function that loads it.
type Cached[T any] struct {
	mutex                   sync.Mutex
	value                   *T
	err                     error
	fetched, tried, doubted time.Time
	// loading is closed when the fetch in progress ends.
	loading chan struct{}
}

// Get waits only if there is no usable value.
func (c *Cached[T]) Get(load func() (*T, error)) (*T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	age := time.Since(c.fetched)
	if age > refreshAfter && time.Since(c.tried) >= retryAfter {
		c.start(load)
	}
	if age > maxAge {
		c.wait()
	}
	if time.Since(c.fetched) > maxAge {
		return nil, cmp.Or(c.err, errTooOld)
	}
	return c.value, nil
}

// Doubt fetches the value now, unless it was lately doubted, and returns the newest.
func (c *Cached[T]) Doubt(load func() (*T, error)) *T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.doubted) >= doubtAfter {
		c.doubted = time.Now()
		c.start(load)
	}
	c.wait()
	return c.value
}

func (c *Cached[T]) start(load func() (*T, error)) {
	if c.loading != nil {
		return
	}
	done := make(chan struct{})
	c.loading = done
	go func() {
		defer close(done)
		value, err := load()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.loading, c.tried, c.err = nil, time.Now(), err; err == nil {
			c.value, c.fetched = value, c.tried
		}
	}()
}

// wait is called with the mutex held. A load has a time limit of its own.
func (c *Cached[T]) wait() {
	if done := c.loading; done != nil {
		c.mutex.Unlock()
		<-done
		c.mutex.Lock()
	}
}
