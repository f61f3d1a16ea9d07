package work

import (
	"maps"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	// A host's earlier level is that of the last one to two generations.
	generation = 10 * time.Minute
	memory     = 2 * generation
)

type origin struct{ group, name string }

type byOrigin map[origin]tally.Counts

// meter follows the site's overview, and remembers recent traffic. It is safe for concurrent use.
type meter struct {
	mu           sync.Mutex
	last         *overview.Overview
	older, newer byOrigin
	turned       time.Time
}

func (m *meter) add(current *overview.Overview) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.last == nil || current.Updated.Sub(m.turned).Abs() > generation {
		m.older, m.newer, m.turned = m.newer, byOrigin{}, current.Updated
	}
	// For a host not seen before, as after the agent's start, its whole history is the best that there is.
	earlier := totalsOf(m.last)
	for from, total := range totalsOf(current) {
		m.newer[from] = m.newer[from].Plus(total.Since(earlier[from]))
	}
	m.last = current
}

// latest returns nil until there is an overview. Nobody may change it.
func (m *meter) latest() *overview.Overview {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

func (m *meter) recent() byOrigin {
	m.mu.Lock()
	defer m.mu.Unlock()
	sum := byOrigin{}
	maps.Copy(sum, m.older)
	for from, counts := range m.newer {
		sum[from] = sum[from].Plus(counts)
	}
	return sum
}

func totalsOf(o *overview.Overview) byOrigin {
	totals := byOrigin{}
	if o != nil {
		for _, host := range o.Traffic.Hosts {
			totals[origin{host.Group, host.Name}] = host.Counts
		}
	}
	return totals
}

// between returns the traffic that is known to have come after one overview and before another.
func between(first, second *overview.Overview) byOrigin {
	earlier, gained := totalsOf(first), byOrigin{}
	for from, total := range totalsOf(second) {
		if start, listed := earlier[from]; listed || first.Traffic.Omitted == 0 {
			gained[from] = total.Since(start)
		}
	}
	return gained
}
