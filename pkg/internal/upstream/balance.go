package upstream

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// balancer picks among the endpoints of one version of a backend, which has at
// least one. Tried holds the attempts that this request has made on it.
type balancer interface {
	pick(x *exchange.Exchange, tried []exchange.Attempt) choice
}

type choice struct {
	*endpoint
	// cookieKey, if set, is to be remembered by the client.
	cookieKey string
}

func newBalancer(config model.Balancing, state *backendState, turn *atomic.Uint64) balancer {
	inTurn := roundRobin{endpoints: state.endpoints, turn: turn}
	switch {
	case len(state.endpoints) == 0:
		return nil
	case config.Cookie != nil:
		return newAffinity(config.Cookie, state)
	case config.Hash != nil:
		return newHashing(config.Hash, state.endpoints)
	case config.EWMA:
		return fastestOfTwo{inTurn}
	default:
		return inTurn
	}
}

func wasTried(tried []exchange.Attempt, target *endpoint) bool {
	return slices.ContainsFunc(tried, func(a exchange.Attempt) bool { return a.Address == target.address })
}

// firstFit goes round from an index for an endpoint that is neither tried nor
// ejected; failing that an untried one, a healthy one, or any.
func firstFit(endpoints []*endpoint, from int, tried []exchange.Attempt) *endpoint {
	var untried, healthy *endpoint
	for i := range endpoints {
		target := endpoints[(from+i)%len(endpoints)]
		switch again, ejected := wasTried(tried, target), target.ejected(); {
		case !again && !ejected:
			return target
		case !again && untried == nil:
			untried = target
		case !ejected && healthy == nil:
			healthy = target
		}
	}
	switch {
	case untried != nil:
		return untried
	case healthy != nil:
		return healthy
	default:
		return endpoints[from]
	}
}

type roundRobin struct {
	endpoints []*endpoint
	turn      *atomic.Uint64
}

func (r roundRobin) pick(_ *exchange.Exchange, tried []exchange.Attempt) choice {
	if len(r.endpoints) == 1 {
		return choice{endpoint: r.endpoints[0]}
	}
	// An ejected endpoint loses its turn, so that its neighbour gets no double share.
	from := 0
	for range r.endpoints {
		if from = int(r.turn.Add(1) % uint64(len(r.endpoints))); !r.endpoints[from].ejected() {
			break
		}
	}
	return choice{endpoint: firstFit(r.endpoints, from, tried)}
}

// hashing keeps a key on its endpoint, or its group, even when that fails: the
// state that the key stands for is nowhere else.
type hashing struct {
	key    vars.Text
	ring   ring
	groups [][]*endpoint
}

func newHashing(config *model.HashBalancing, endpoints []*endpoint) *hashing {
	h := &hashing{key: vars.Compile(config.Key)}
	size := min(max(config.SubsetSize, 1), len(endpoints))
	var names []string
	for first := 0; first < len(endpoints); first += size {
		group := make([]*endpoint, size)
		for i := range group {
			group[i] = endpoints[(first+i)%len(endpoints)]
		}
		name := endpoints[first].address
		if h.groups = append(h.groups, group); config.SubsetSize > 0 {
			name = "set" + strconv.Itoa(len(h.groups))
		}
		names = append(names, name)
	}
	h.ring = newRing(names)
	return h
}

func (h *hashing) pick(x *exchange.Exchange, tried []exchange.Attempt) choice {
	group := h.groups[h.ring.find(h.key.Expand(x))]
	return choice{endpoint: firstFit(group, randomIndex(len(group)), tried)}
}

func randomIndex(n int) int { return rand.IntN(n) } //nolint:gosec // spreads load; no secret
