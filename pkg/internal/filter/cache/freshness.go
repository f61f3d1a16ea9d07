package cache

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/expiry"
)

// freshness is how long a response may be served from the cache.
type freshness struct {
	expires time.Time
	// These are how long after that it may be served while it is renewed, and
	// if that fails.
	whileUpdating, ifError time.Duration
}

// rules reads a response's headers, but for those that are to be ignored.
type rules struct {
	header *exchange.Header
	ignore []string
}

func (r rules) get(name string) string {
	if slices.ContainsFunc(r.ignore, func(ignored string) bool { return strings.EqualFold(ignored, name) }) {
		return ""
	}
	return string(r.header.Joined(name))
}

// vary returns the request headers that the response depends on.
func (r rules) vary() []string {
	return strings.FieldsFunc(strings.ToLower(r.get("Vary")), func(c rune) bool { return c == ',' || c == ' ' })
}

// freshness returns false for a response that may not be kept.
func (r rules) freshness(status int, lifetimes []Lifetime) (freshness, bool) {
	if status < http.StatusOK || status == http.StatusPartialContent || status == http.StatusNotModified ||
		r.get("Set-Cookie") != "" || slices.Contains(r.vary(), "*") {
		return freshness{}, false
	}
	said, now := expiry.Headers(r.get), time.Now()
	lifetime, stated := said.Lifetime(now)
	if !stated {
		if i := slices.IndexFunc(lifetimes, func(l Lifetime) bool { return len(l.Statuses) == 0 || slices.Contains(l.Statuses, status) }); i >= 0 {
			lifetime = lifetimes[i].For
		}
	}
	fresh := freshness{expires: now.Add(lifetime)}
	fresh.whileUpdating, fresh.ifError = said.Stale()
	return fresh, lifetime > 0
}
