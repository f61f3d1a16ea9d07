package ratelimit

import (
	"sync"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

const connectionsVariable = "limit_conn_status"

// Connections bounds a client's requests in flight, each until its response has
// been sent or its tunnel has closed.
type Connections struct {
	Limit
	Max int `json:"max"`
}

type connectionZoneKey struct{ name string }

// connectionZone has an entry only while a client has a request in flight.
type connectionZone struct {
	mutex    sync.Mutex
	inFlight map[client]int
}

func (z *connectionZone) enter(who client, most int) bool {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	if z.inFlight[who] >= most {
		return false
	}
	z.inFlight[who]++
	return true
}

// seat is a request's place in a zone.
type seat struct {
	zone *connectionZone
	who  client
}

// Finish implements exchange.Finisher.
func (s seat) Finish(*exchange.Exchange) {
	s.zone.mutex.Lock()
	defer s.zone.mutex.Unlock()
	if s.zone.inFlight[s.who]--; s.zone.inFlight[s.who] == 0 {
		delete(s.zone.inFlight, s.who)
	}
}

type connectionLimit struct {
	limit
	most int
	zone *connectionZone
}

type connections struct {
	limits []connectionLimit
	next   exchange.Handler
}

func buildConnections(configs []Connections, env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if len(configs) == 0 {
		return next, nil
	}
	h := &connections{next: next}
	for _, c := range configs {
		zone, err := filter.Shared(env, connectionZoneKey{c.Zone}, func() (*connectionZone, error) {
			return &connectionZone{inFlight: map[client]int{}}, nil
		})
		if err != nil {
			return nil, err
		}
		h.limits = append(h.limits, connectionLimit{c.compile(), c.Max, zone})
	}
	return h, nil
}

func (h *connections) Serve(x *exchange.Exchange) {
	if counted(x, connectionsVariable) {
		h.next.Serve(x)
		return
	}
	var outcome []byte
	for i := range h.limits {
		l := &h.limits[i]
		switch who, limited := l.clientOf(x); {
		case !limited:
		case l.zone.enter(who, l.most):
			x.OnFinish(seat{l.zone, who})
			if outcome == nil {
				outcome = passed
			}
		case l.DryRun:
			outcome = rejectedDryRun
		default:
			l.refuse(x, connectionsVariable)
			return
		}
	}
	x.Vars.Set(connectionsVariable, outcome)
	h.next.Serve(x)
}
