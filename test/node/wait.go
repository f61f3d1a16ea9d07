//go:build linux

package node

import (
	"context"
	"time"
)

// signal wakes one loop. Raising it many times wakes that loop once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// repeat calls pass at once, whenever wake is raised, and at every resync, until ctx ends.
func repeat(ctx context.Context, wake signal, pass func(context.Context)) {
	for ctx.Err() == nil {
		pass(ctx)
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(resync):
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

func seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }
