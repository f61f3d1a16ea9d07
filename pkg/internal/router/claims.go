package router

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync/atomic"
)

const shardCount = 256

var shardSeed = maphash.MakeSeed()

// Claims maps names to values, where several owners may claim one name. Readers
// take no lock, and a change copies only a small share of the whole. There is one
// writer, whose changes show when it calls Publish.
type Claims[T any] struct {
	shards [shardCount]atomic.Pointer[map[string][]claim[T]]
	drafts map[uint64]map[string][]claim[T]
}

// Owner ranks a claim: the lowest Rank wins, then the first Name.
type Owner struct {
	Rank int
	Name string
}

type claim[T any] struct {
	owner Owner
	value T
}

// Get returns the value of the winning claim.
func (c *Claims[T]) Get(name []byte) (value T, found bool) {
	if shard := c.shards[maphash.Bytes(shardSeed, name)%shardCount].Load(); shard != nil {
		if claims := (*shard)[string(name)]; len(claims) > 0 {
			return claims[0].value, true
		}
	}
	return value, false
}

// Put makes or replaces an owner's claim.
func (c *Claims[T]) Put(name string, owner Owner, value T) {
	c.Delete(name, owner)
	draft := c.draft(name)
	claims := append(slices.Clone(draft[name]), claim[T]{owner, value})
	slices.SortFunc(claims, func(a, b claim[T]) int {
		return cmp.Or(cmp.Compare(a.owner.Rank, b.owner.Rank), cmp.Compare(a.owner.Name, b.owner.Name))
	})
	draft[name] = claims
}

// Delete withdraws an owner's claim.
func (c *Claims[T]) Delete(name string, owner Owner) {
	draft := c.draft(name)
	draft[name] = slices.DeleteFunc(slices.Clone(draft[name]), func(c claim[T]) bool { return c.owner == owner })
	if len(draft[name]) == 0 {
		delete(draft, name)
	}
}

// Publish shows the changes to readers.
func (c *Claims[T]) Publish() {
	for index, draft := range c.drafts {
		c.shards[index].Store(&draft)
	}
	c.drafts = nil
}

func (c *Claims[T]) draft(name string) map[string][]claim[T] {
	index := maphash.String(shardSeed, name) % shardCount
	if c.drafts == nil {
		c.drafts = map[uint64]map[string][]claim[T]{}
	}
	if c.drafts[index] == nil {
		c.drafts[index] = map[string][]claim[T]{}
		if shard := c.shards[index].Load(); shard != nil {
			maps.Copy(c.drafts[index], *shard)
		}
	}
	return c.drafts[index]
}
