package server

import (
	"maps"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
)

// minSnapshot is the least lag for which a configured proxy is sent a snapshot.
const minSnapshot = 64

// progress is what one proxy holds, kept as its difference from what it should
// hold. A proxy in sync costs no memory, and one that has stalled costs at most
// one record for each resource, however many changes pass it by.
type progress struct {
	desired  entries
	behind   map[model.Key]lag
	rejected map[model.Key][]model.Rejection
	// surplus only grows, which is simple and does no harm: at the limit the proxy reconnects, and starts again.
	surplus int
}

// lag is a resource that the proxy does not hold as desired.
type lag struct {
	// held is empty if the proxy does not have the resource at all.
	held model.Hash
	// oldest and newest are when the changes that it lacks were seen; zero if there was no change to wait for.
	oldest, newest time.Time
}

// newProgress returns that of a proxy that holds nothing.
func newProgress(desired entries) *progress {
	p := &progress{desired: desired, behind: make(map[model.Key]lag, len(desired)), rejected: map[model.Key][]model.Rejection{}}
	for key := range desired {
		p.behind[key] = lag{}
	}
	return p
}

// retarget takes note that the desired hash of a key is no longer old.
func (p *progress) retarget(key model.Key, old model.Hash, seen time.Time) {
	l, found := p.behind[key]
	if !found {
		l = lag{held: old, oldest: seen}
	}
	l.newest = seen
	p.put(key, l)
}

// acknowledge takes note of what the proxy holds. It returns the changes that have thus arrived, with when each was seen.
func (p *progress) acknowledge(holdings []wire.Holding) map[model.Key]time.Time {
	arrived := map[model.Key]time.Time{}
	for _, holding := range holdings {
		if _, wanted := p.desired[holding.Key]; !wanted && holding.Hash != "" || holding.Rejections != nil {
			p.surplus += holding.Size()
		}
		l := p.behind[holding.Key]
		if l.held != holding.Hash && !l.oldest.IsZero() {
			arrived[holding.Key] = l.oldest
		}
		p.put(holding.Key, lag{held: holding.Hash, oldest: l.newest, newest: l.newest})

		if len(holding.Rejections) > 0 {
			p.rejected[holding.Key] = holding.Rejections
		} else {
			delete(p.rejected, holding.Key)
		}
	}
	// A map never shrinks, and this one began as large as the whole configuration.
	if len(p.behind) == 0 && len(holdings) > minSnapshot {
		p.behind = map[model.Key]lag{}
	}
	return arrived
}

func (p *progress) put(key model.Key, l lag) {
	if l.held == p.desired[key].Hash {
		delete(p.behind, key)
	} else {
		p.behind[key] = l
	}
}

// holds reports whether the proxy has a resource as it is desired now.
func (p *progress) holds(key model.Key) bool {
	_, lagging := p.behind[key]
	return !lagging
}

// rejections returns those of a resource as it is desired now.
func (p *progress) rejections(key model.Key) []model.Rejection {
	if !p.holds(key) {
		return nil
	}
	return p.rejected[key]
}

// catchUp returns the delta that puts the proxy in sync.
func (p *progress) catchUp(configured bool) model.Delta {
	if !configured || len(p.behind) > max(minSnapshot, len(p.desired)/2) {
		return model.Delta{Snapshot: true, Put: slices.AppendSeq(make([]model.Entry, 0, len(p.desired)), maps.Values(p.desired))}
	}
	var delta model.Delta
	for key := range p.behind {
		if entry, wanted := p.desired[key]; wanted {
			delta.Put = append(delta.Put, entry)
		} else {
			delta.Delete = append(delta.Delete, key)
		}
	}
	return delta
}
