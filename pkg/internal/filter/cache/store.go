package cache

import (
	"container/list"
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"
)

// slotBytes is roughly what a slot costs without its entry.
const slotBytes = 256

type key [sha256.Size]byte

// store holds a zone's slots, and drops the least recently used.
type store struct {
	zone Zone
	// arriving counts the bytes of bodies that are still being read.
	arriving atomic.Int64

	mu    sync.Mutex
	slots map[key]*list.Element
	// recent holds every *slot, the last used first.
	recent list.List
	bytes  int64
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

func (s *slot) size() int64 {
	size := int64(slotBytes)
	for _, name := range s.vary {
		size += int64(len(name))
	}
	if s.entry != nil {
		size += s.entry.size
	}
	return size
}

func newStore(zone Zone) *store { return &store{zone: zone, slots: map[key]*list.Element{}} }

// update changes the slot of a key, which it makes if need be, and returns a copy.
func (s *store) update(k key, change func(*slot)) slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.evict(now)
	element := s.slots[k]
	if element == nil {
		element = s.recent.PushFront(&slot{key: k})
		s.slots[k] = element
		s.bytes += slotBytes
	}
	s.recent.MoveToFront(element)
	current := slotOf(element)
	s.bytes -= current.size()
	current.lastUsed = now
	change(current)
	s.bytes += current.size()
	s.evict(now)
	return *current
}

func (s *store) evict(now time.Time) {
	for oldest := s.recent.Back(); oldest != nil; oldest = s.recent.Back() {
		victim := slotOf(oldest)
		if s.bytes <= s.zone.Bytes && now.Sub(victim.lastUsed) <= s.zone.Inactive {
			return
		}
		s.recent.Remove(oldest)
		delete(s.slots, victim.key)
		s.bytes -= victim.size()
	}
}

func slotOf(element *list.Element) *slot {
	held, _ := element.Value.(*slot)
	return held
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
