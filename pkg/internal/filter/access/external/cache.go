package external

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/expiry"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/lru"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

const (
	// cacheBytes bounds the replies of all routes together.
	cacheBytes = 32 << 20
	// entryBytes and fieldBytes are about what is spent beside the text.
	entryBytes = 512
	fieldBytes = 48
)

// replies is the one store of a proxy.
type replies struct {
	mutex   sync.Mutex
	entries *lru.Cache[cacheKey, *reply]
}

type repliesKey struct{}

// cacheKey keeps a verdict from serving another route, or outliving the
// configuration that it was given under.
type cacheKey struct {
	config model.Hash
	host   string
	route  model.Origin
	value  [sha256.Size]byte
}

// reply never changes once it is stored.
type reply struct {
	status  int
	header  exchange.Header
	expires time.Time
	variant [sha256.Size]byte
}

// routeCache is one route's use of the store.
type routeCache struct {
	*replies
	config    model.Hash
	key       vars.Text
	lifetimes []Lifetime
}

func newRouteCache(env filter.Env, c Config) (*routeCache, error) {
	encoded, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	store, err := filter.Shared(env, repliesKey{}, func() (*replies, error) {
		return &replies{entries: lru.New[cacheKey, *reply](cacheBytes)}, nil
	})
	return &routeCache{store, model.HashOf(encoded), vars.Compile(c.Cache.Key), c.Cache.Lifetimes}, err
}

func (c *routeCache) keyOf(call *exchange.Exchange) cacheKey {
	return cacheKey{c.config, call.HostName, *call.Route, sha256.Sum256(c.key.Expand(call))}
}

// load puts a fresh reply, if there is one, where the service's would be.
func (c *routeCache) load(key cacheKey, call *exchange.Exchange, now time.Time) (status int, found bool) {
	var kept *reply
	c.mutex.Lock()
	if entry := c.entries.Get(key); entry != nil {
		kept = *entry
	}
	c.mutex.Unlock()
	if kept == nil || !now.Before(kept.expires) || kept.variant != variant(call, &kept.header) {
		return 0, false
	}
	for _, field := range kept.header.Fields() {
		call.Upstream.Header.Append(field)
	}
	return kept.status, true
}

func (c *routeCache) store(key cacheKey, call *exchange.Exchange, now time.Time) {
	header := &call.Upstream.Header
	lifetime := c.lifetime(call.Response.Status, header, now)
	if lifetime <= 0 {
		return
	}
	kept := &reply{status: call.Response.Status, expires: now.Add(lifetime), variant: variant(call, header)}
	kept.header.CopyFrom(header)
	cost := entryBytes
	for _, field := range header.Fields() {
		cost += fieldBytes + 2*(len(field.Name)+len(field.Value))
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries.Prune(2, func(old *reply) bool { return !now.Before(old.expires) })
	c.entries.Put(key, kept, cost)
}

// variant identifies the request headers that a reply says it depends on.
func variant(call *exchange.Exchange, reply *exchange.Header) (sum [sha256.Size]byte) {
	vary := reply.Joined("Vary")
	if vary == nil {
		return sum
	}
	var values []byte
	for name := range strings.SplitSeq(string(vary), ",") {
		name = strings.TrimSpace(name)
		values = append(append(values, call.Request.Header.Joined(name)...), '\n')
		values = append(append(values, call.Outbound.Header.Joined(name)...), '\n')
	}
	return sha256.Sum256(values)
}

// lifetime ranks what the reply says above the configuration.
func (c *routeCache) lifetime(status int, header *exchange.Header, now time.Time) time.Duration {
	if header.Has("Set-Cookie") || header.HasToken("Vary", "*") {
		return 0
	}
	said := expiry.Headers(func(name string) string { return string(header.Joined(name)) })
	if lifetime, stated := said.Lifetime(now); stated {
		return lifetime
	}
	for _, lifetime := range c.lifetimes {
		if len(lifetime.Statuses) == 0 || slices.Contains(lifetime.Statuses, status) {
			return lifetime.For
		}
	}
	return 0
}
