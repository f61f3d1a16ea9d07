package upstream

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/silence"
	"lintel.dev/lintel/pkg/internal/tenant"
)

const (
	// minTries is the least that "no limit" allows.
	minTries = 3
	// maxTries bounds any setting.
	maxTries = 64
)

// plan decides, for one request, whether a failed attempt is followed by another.
type plan struct {
	*Transport
	// first is the index of this request's first attempt on the backend.
	first int
	// repeatable says that the request may be sent again after it was sent.
	repeatable bool
	reuse      reusePolicy
	// deadline, by silence.Now, is that of all attempts; zero is none.
	deadline time.Duration
}

func (t *Transport) newPlan(x *exchange.Exchange) plan {
	method := x.Request.Method
	idempotent := method != http.MethodPost && method != http.MethodPatch && method != "LOCK"
	p := plan{Transport: t, first: len(x.Upstream.Attempts), reuse: reuseChecked}
	if t.TotalTimeout > 0 {
		p.deadline = silence.Now() + t.TotalTimeout
	}
	p.repeatable = (idempotent || t.Retry.NonIdempotent) && x.Request.RewindBody()
	if p.repeatable && t.Retry.OnError && t.Retry.Tries != 1 {
		p.reuse = reuseOptimistic
	}
	return p
}

func (p *plan) again(x *exchange.Exchange, err error, endpoints int) bool {
	if err == nil && !slices.Contains(p.Retry.OnStatus, x.Response.Status) {
		return false
	}
	attempts := x.Upstream.Attempts[p.first:]
	tries := p.Retry.Tries
	if tries == 0 {
		tries = max(endpoints, minTries)
	}
	if errors.Is(err, errStale) && p.reuse == reuseOptimistic {
		p.reuse = reuseNever
	}
	if p.reuse == reuseNever {
		tries++ // the stale connection was not the backend's failure
	}
	_, unsent := errors.AsType[connectError](err)
	inTime := p.Retry.Window == 0 || time.Since(attempts[0].Start) < p.Retry.Window
	inTime = inTime && (p.deadline == 0 || silence.Now()+p.Retry.Backoff < p.deadline)
	return (unsent || p.repeatable) && len(attempts) < min(tries, maxTries) && inTime && p.covers(err) && !x.ClientGone()
}

func (p *plan) covers(err error) bool {
	_, fromClient := errors.AsType[requestBodyError](err)
	switch {
	case err == nil:
		return true
	case fromClient, errors.Is(err, tenant.ErrLocalTarget):
		return false
	case http1.IsSyntax(err):
		return p.Retry.OnInvalidHeader
	case statusOf(err) == http.StatusGatewayTimeout:
		return p.Retry.OnTimeout
	default:
		return p.Retry.OnError
	}
}

// backOff reports whether the client still waits after the pause between attempts.
func (p *plan) backOff(x *exchange.Exchange) bool {
	if p.Retry.Backoff > 0 {
		select {
		case <-time.After(p.Retry.Backoff):
		case <-x.Context().Done():
		}
	}
	return x.Context().Err() == nil
}

// attemptDeadline is for an attempt that starts now; zero is none.
func (p *plan) attemptDeadline() time.Duration {
	if p.AttemptTimeout == 0 {
		return p.deadline
	}
	own := silence.Now() + p.AttemptTimeout
	return min(own, cmp.Or(p.deadline, own))
}
