package cache

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/lru"
)

const (
	// slotBytes is roughly what a slot costs without its entry.
	slotBytes = 256
	// prunedAtOnce bounds the inactive slots that one request clears away.
	prunedAtOnce = 8
)

type key [sha256.Size]byte

// store holds a zone's slots, and drops the least recently used.
type store struct {
	zone Zone
	// arriving counts the bytes of bodies that are still being read.
	arriving atomic.Int64

	mu    sync.Mutex
	slots *lru.Cache[key, slot]
}

// slot is what is known under a key.
type slot struct {
	key   key
	entry *entry
	// vary, if set, lists the request headers that lead on to another key.
	vary     []string
	uses     int
	lastUsed time.Time
	// fetching is closed when the request that claimed the slot is done.
	fetching chan struct{}
}

func (s *slot) size() int {
	size := slotBytes
	for _, name := range s.vary {
		size += len(name)
	}
	if s.entry != nil {
		size += s.entry.size
	}
	return size
}

func newStore(zone Zone) *store {
	return &store{zone: zone, slots: lru.New[key, slot](int(zone.Bytes))}
}

// update changes the slot of a key, which it makes if need be, and returns a copy.
func (s *store) update(k key, change func(*slot)) slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	inactive := func(old slot) bool { return now.Sub(old.lastUsed) > s.zone.Inactive }
	s.slots.Prune(prunedAtOnce, inactive)
	current := slot{key: k}
	if known := s.slots.Get(k); known != nil && !inactive(*known) {
		current = *known
	}
	current.lastUsed = now
	change(&current)
	s.slots.Put(k, current, current.size())
	return current
}

// claim makes the caller the one to fetch a key, until it calls release. If
// another already is, release is nil and done tells when that one has ended.
func (s *store) claim(k key) (release func(), done <-chan struct{}) {
	mine := make(chan struct{})
	done = s.update(k, func(current *slot) {
		if current.fetching == nil {
			current.fetching = mine
		}
	}).fetching
	if done != mine {
		return nil, done
	}
	return sync.OnceFunc(func() {
		s.update(k, func(current *slot) {
			if current.fetching == mine {
				current.fetching = nil
			}
		})
		close(mine)
	}), nil
}

// reserve makes room for a part of a body that is arriving.
func (s *store) reserve(bytes int64) bool {
	if s.arriving.Add(bytes) > s.zone.Bytes {
		s.arriving.Add(-bytes)
		return false
	}
	return true
}
