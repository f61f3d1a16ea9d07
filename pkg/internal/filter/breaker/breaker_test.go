package breaker

import (
	"errors"
	"testing"
	"time"
)

func TestOneTrialDecidesAnOpenCircuit(t *testing.T) {
	c, now := &circuit{Config: Config{Failures: 1, OpenFor: time.Minute, MaxPending: 2}}, time.Now()
	enter := func(after time.Duration, wantTrial bool, want error) {
		t.Helper()
		now = now.Add(after)
		if trial, err := c.enter(now); trial != wantTrial || !errors.Is(err, want) {
			t.Fatalf("enter() = %v, %v; want %v, %v", trial, err, wantTrial, want)
		}
	}
	enter(0, false, nil)
	enter(0, false, nil)
	enter(0, false, errBusy)
	c.leave(false, failure, now)
	c.leave(false, success, now)
	enter(time.Second, false, errOpen)

	enter(time.Minute, true, nil)
	enter(0, false, errOpen)
	c.leave(true, unknown, now)
	enter(0, true, nil)
	c.leave(true, failure, now)
	enter(time.Second, false, errOpen)
	enter(time.Minute, true, nil)
	c.leave(true, success, now)
	enter(0, false, nil)
}
