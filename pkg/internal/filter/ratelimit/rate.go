package ratelimit

import (
	"cmp"
	"fmt"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

const (
	rateVariable = "limit_req_status"
	// DefaultClients is about what ingress-nginx's zones of 5 MB hold.
	DefaultClients = 1 << 16
	// MaxClients bounds a zone to about 100 MB.
	MaxClients = 1 << 20
)

// Rate is a leaky bucket for each client, which drains by Requests in each Per.
type Rate struct {
	Limit
	Requests int           `json:"requests"`
	Per      time.Duration `json:"per"`
	// Burst is how many requests may be ahead of the rate. More are refused,
	// and not counted.
	Burst int `json:"burst,omitempty"`
	// Undelayed is how many of those pass at once. The others wait their turn.
	Undelayed int `json:"undelayed,omitempty"`
	// Clients bounds the buckets of the zone; zero is DefaultClients. Beyond it
	// the client that was seen longest ago is forgotten.
	Clients int `json:"clients,omitempty"`
}

type rateZoneKey struct {
	name    string
	clients int
}

type rate struct {
	limit
	shape     shape
	undelayed float64
	zone      *rateZone
}

type rates []rate

type rateHandler struct {
	limits rates
	next   exchange.Handler
}

func buildRates(configs []Rate, env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if len(configs) == 0 {
		return next, nil
	}
	limits, err := compileRates(configs, env)
	return &rateHandler{limits, next}, err
}

func compileRates(configs []Rate, env filter.Env) (limits rates, err error) {
	for _, c := range configs {
		if c.Requests <= 0 || c.Per <= 0 || c.Burst < 0 || c.Clients < 0 {
			return nil, fmt.Errorf("the rate limit %s is not positive", c.Zone)
		}
		key := rateZoneKey{c.Zone, min(cmp.Or(c.Clients, DefaultClients), MaxClients)}
		zone, err := filter.Shared(env, key, func() (*rateZone, error) { return newRateZone(key.clients), nil })
		if err != nil {
			return nil, err
		}
		limits = append(limits, rate{
			limit: c.compile(), undelayed: float64(c.Undelayed), zone: zone,
			shape: shape{perSecond: float64(c.Requests) / c.Per.Seconds(), burst: float64(c.Burst)},
		})
	}
	return limits, nil
}

func (h *rateHandler) Serve(x *exchange.Exchange) {
	if counted(x, rateVariable) {
		h.next.Serve(x)
		return
	}
	wait, refusedBy := h.limits.count(x)
	switch {
	case refusedBy != nil:
		refusedBy.refuse(x, rateVariable)
	case wait > 0 && !sleep(x, wait):
		x.Refuse(exchange.StatusClientGone)
	default:
		h.next.Serve(x)
	}
}

// count puts a request into all of its buckets, or into none.
func (limits rates) count(x *exchange.Exchange) (wait time.Duration, refusedBy *rate) {
	type place struct {
		zone *rateZone
		who  client
	}
	taken := make([]place, 0, 4)
	now := time.Now()
	var outcome []byte
	for i := range limits {
		l := &limits[i]
		who, limited := l.clientOf(x)
		if !limited {
			continue
		}
		ahead, admitted := l.zone.take(who, l.shape, now)
		switch {
		case !admitted && l.DryRun:
			outcome = rejectedDryRun
			continue
		case !admitted:
			for _, earlier := range taken {
				earlier.zone.giveBack(earlier.who)
			}
			return 0, l
		case ahead > l.undelayed && l.DryRun:
			outcome = delayedDryRun
		case ahead > l.undelayed:
			outcome, wait = delayed, max(wait, l.shape.timeToDrain(ahead-l.undelayed))
		case outcome == nil:
			outcome = passed
		}
		taken = append(taken, place{l.zone, who})
	}
	x.Vars.Set(rateVariable, outcome)
	return wait, nil
}

// sleep reports whether the client is still there afterwards.
func sleep(x *exchange.Exchange, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return !x.ClientGone()
	case <-x.Context().Done():
		return false
	}
}
