// Package lru is a map that forgets what was used longest ago once it is full.
package lru

// Cache is not safe for concurrent use.
type Cache[K comparable, V any] struct {
	entries map[K]*entry[K, V]
	// ring links the entries from the newest, ring.older, to the oldest, ring.newer.
	ring           entry[K, V]
	cost, capacity int
}

type entry[K comparable, V any] struct {
	newer, older *entry[K, V]
	key          K
	value        V
	cost         int
}

// New returns a cache whose entries may cost capacity in all. It takes memory
// only as it fills.
func New[K comparable, V any](capacity int) *Cache[K, V] {
	c := &Cache[K, V]{entries: map[K]*entry[K, V]{}, capacity: capacity}
	c.ring.newer, c.ring.older = &c.ring, &c.ring
	return c
}

// Len is the number of entries.
func (c *Cache[K, V]) Len() int { return len(c.entries) }

// Get returns the value of a key, to be read or changed in place, or nil. It
// counts as a use.
func (c *Cache[K, V]) Get(key K) *V {
	e := c.entries[key]
	if e == nil {
		return nil
	}
	e.unlink()
	c.link(e)
	return &e.value
}

// Put stores a value, and forgets old entries until the costs fit.
func (c *Cache[K, V]) Put(key K, value V, cost int) {
	if old := c.entries[key]; old != nil {
		c.remove(old)
	}
	if cost > c.capacity {
		return
	}
	for c.cost+cost > c.capacity {
		c.remove(c.ring.newer)
	}
	e := &entry[K, V]{key: key, value: value, cost: cost}
	c.entries[key] = e
	c.cost += cost
	c.link(e)
}

// Prune forgets the oldest entries while they are stale, and at most limit.
func (c *Cache[K, V]) Prune(limit int, stale func(V) bool) {
	for ; limit > 0 && len(c.entries) > 0 && stale(c.ring.newer.value); limit-- {
		c.remove(c.ring.newer)
	}
}

func (c *Cache[K, V]) remove(e *entry[K, V]) {
	e.unlink()
	delete(c.entries, e.key)
	c.cost -= e.cost
}

func (c *Cache[K, V]) link(e *entry[K, V]) {
	e.newer, e.older = &c.ring, c.ring.older
	e.newer.older, e.older.newer = e, e
}

func (e *entry[K, V]) unlink() { e.newer.older, e.older.newer = e.older, e.newer }
