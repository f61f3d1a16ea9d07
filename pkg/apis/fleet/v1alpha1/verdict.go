package v1alpha1

import (
	"fmt"
	"math"
)

// Verdict is what traffic says about a change.
type Verdict string

// The verdicts.
const (
	// VerdictHealthy means that enough requests show an error rate near the earlier one.
	VerdictHealthy Verdict = "Healthy"
	// VerdictTooFewRequests means that the requests so far prove nothing either way.
	VerdictTooFewRequests Verdict = "TooFewRequests"
	// VerdictErrorsRose means that the error rate rose further than is allowed, and than chance explains.
	VerdictErrorsRose Verdict = "ErrorsRose"
	// VerdictNoHostChanged is for a wave with nothing to prove. Judge never returns it.
	VerdictNoHostChanged Verdict = "NoHostChanged"
)

// Judge compares the traffic after a change with the traffic before it. Sites
// and the hub both decide by it. Server errors are also compared by themselves,
// since those of a new route take the place of 404s and leave the total as it was.
func (c Check) Judge(before, after Counts) Verdict {
	if after.Requests < max(c.MinRequests, 1) {
		return VerdictTooFewRequests
	}
	allowed := float64(c.MaxErrorIncrease) / 100
	all, surelyAll := rise(estimate(before.errors(), before.Requests), estimate(after.errors(), after.Requests))
	// With no earlier level, 404s may be usual for a host. Server errors are not.
	var earlier rate
	if before.Requests > 0 {
		earlier = estimate(float64(before.ServerErrors), before.Requests)
	}
	server, surelyServer := rise(earlier, estimate(float64(after.ServerErrors), after.Requests))
	switch {
	case max(surelyAll, surelyServer) > allowed:
		return VerdictErrorsRose
	case max(all, server) > allowed+rounding:
		return VerdictTooFewRequests
	}
	return VerdictHealthy
}

const (
	// deviations is wide, because a fleet judges many hosts many times, and one false alarm undoes a rollout.
	deviations = 3
	rounding   = 1e-9
)

// rate is an observed share, with the bounds of the true one.
type rate struct{ low, seen, high float64 }

// estimate returns Wilson's score interval.
func estimate(errors float64, requests int64) rate {
	if requests <= 0 {
		return rate{high: 1}
	}
	const z2 = deviations * deviations
	n := float64(requests)
	seen := min(errors/n, 1)
	centre, spread := seen+z2/(2*n), deviations*math.Sqrt(seen*(1-seen)/n+z2/(4*n*n))
	return rate{(centre - spread) / (1 + z2/n), seen, (centre + spread) / (1 + z2/n)}
}

// rise returns the observed difference of two rates, and Newcombe's lower bound for the true one.
func rise(before, after rate) (seen, atLeast float64) {
	seen = after.seen - before.seen
	return seen, seen - math.Hypot(after.seen-after.low, before.high-before.seen)
}

func (c Counts) errors() float64 {
	return float64(c.ServerErrors) + float64(c.NotFound) + float64(c.TLSFailures)
}

// Plus returns the sum of two counts. It stops at the largest number, so that no site's report can turn a sum negative.
func (c Counts) Plus(other Counts) Counts {
	add := func(a, b int64) int64 { return a + min(b, math.MaxInt64-max(a, 0)) }
	return Counts{
		Requests: add(c.Requests, other.Requests), ServerErrors: add(c.ServerErrors, other.ServerErrors),
		NotFound: add(c.NotFound, other.NotFound), TLSFailures: add(c.TLSFailures, other.TLSFailures),
	}
}

// String returns the error rate and what it is made of.
func (c Counts) String() string {
	requests := fmt.Sprint(c.Requests, " requests")
	if c.Requests == 1 {
		requests = "1 request"
	}
	switch {
	case c.Requests <= 0:
		return "no requests"
	case c.errors() == 0:
		return "no errors in " + requests
	}
	return fmt.Sprintf("%.1f%% errors in %s (5xx: %d, 404: %d, TLS: %d)",
		100*estimate(c.errors(), c.Requests).seen, requests, c.ServerErrors, c.NotFound, c.TLSFailures)
}
