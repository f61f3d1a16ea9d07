// Package breaker answers in place of a backend that keeps failing, which gives
// it room to recover and spares clients the wait.
package breaker

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config stands on a route's backend. Equal ones share their circuit.
type Config struct {
	// Owner and Backend name the circuit.
	Owner   string `json:"owner"`
	Backend string `json:"backend"`
	// Failures answers of 500 or above in a row open it, for OpenFor. Then one
	// request is let through, whose outcome closes or opens it.
	Failures int           `json:"failures"`
	OpenFor  time.Duration `json:"openFor"`
	// MaxPending, if set, bounds the requests that wait for an answer.
	MaxPending int `json:"maxPending,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "breaker" }

var (
	errOpen = errors.New("the backend's circuit is open")
	errBusy = errors.New("too many requests wait for the backend")
)

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	state, err := filter.Shared(env, c, func() (*circuit, error) { return &circuit{Config: c}, nil })
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		trial, err := state.enter(time.Now())
		if err != nil {
			x.Fail(http.StatusServiceUnavailable, err)
			return
		}
		defer func() { state.leave(trial, outcomeOf(&x.Response), time.Now()) }()
		next.Serve(x)
	}), err
}

type outcome int

const (
	// unknown is the outcome of a request that says nothing of the backend, such as one whose client left.
	unknown outcome = iota
	success
	failure
)

func outcomeOf(r *exchange.Response) outcome {
	switch {
	case r.Status >= http.StatusInternalServerError:
		return failure
	case r.FromBackend:
		return success
	}
	return unknown
}

type circuit struct {
	Config
	mutex             sync.Mutex
	failures, pending int
	// until is zero while the circuit is closed.
	until  time.Time
	trying bool
}

func (c *circuit) enter(now time.Time) (trial bool, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	trial = !c.until.IsZero()
	switch {
	case trial && (c.trying || now.Before(c.until)):
		return false, errOpen
	case c.MaxPending > 0 && c.pending >= c.MaxPending:
		return false, errBusy
	}
	c.pending++
	c.trying = trial
	return trial, nil
}

func (c *circuit) leave(trial bool, result outcome, now time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.pending--
	c.trying = c.trying && !trial
	switch {
	case result == unknown, !trial && !c.until.IsZero():
		// A request from before the circuit opened has no say.
	case result == success:
		c.failures, c.until = 0, time.Time{}
	default:
		if c.failures++; c.failures >= c.Failures {
			c.until = now.Add(c.OpenFor)
		}
	}
}
