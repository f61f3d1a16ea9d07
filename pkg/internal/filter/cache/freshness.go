package cache

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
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
	control := parseCacheControl(r.get("Cache-Control"))
	lifetime, stated := r.statedLifetime(control)
	if !stated {
		if i := slices.IndexFunc(lifetimes, func(l Lifetime) bool { return len(l.Statuses) == 0 || slices.Contains(l.Statuses, status) }); i >= 0 {
			lifetime = lifetimes[i].For
		}
	}
	return freshness{
		expires:       time.Now().Add(lifetime),
		whileUpdating: seconds(control["stale-while-revalidate"]),
		ifError:       seconds(control["stale-if-error"]),
	}, lifetime > 0
}

// statedLifetime ranks X-Accel-Expires above Cache-Control, and that above Expires.
func (r rules) statedLifetime(control map[string]string) (lifetime time.Duration, stated bool) {
	if accel := r.get("X-Accel-Expires"); accel != "" {
		if moment, absolute := strings.CutPrefix(accel, "@"); absolute {
			return time.Until(time.Unix(0, 0).Add(seconds(moment))), true
		}
		return seconds(accel), true
	}
	for _, forbidding := range []string{"no-cache", "no-store", "private"} {
		if _, present := control[forbidding]; present {
			return 0, true
		}
	}
	for _, age := range []string{"s-maxage", "max-age"} {
		if value, present := control[age]; present {
			return seconds(value), true
		}
	}
	expires := r.get("Expires")
	if moment, err := http.ParseTime(expires); err == nil {
		return time.Until(moment), true
	}
	return 0, expires != ""
}

func parseCacheControl(header string) map[string]string {
	control := map[string]string{}
	for directive := range strings.SplitSeq(strings.ToLower(header), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
		control[name] = value
	}
	return control
}

// seconds is zero for what is no number, and 136 years for what is more.
func seconds(text string) time.Duration {
	count, _ := strconv.ParseUint(text, 10, 32)
	return time.Duration(count) * time.Second
}
