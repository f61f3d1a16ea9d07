// Package expiry reads how long a response says that it may be kept.
package expiry

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Headers returns a response's fields of one name, joined by commas.
type Headers func(name string) string

// Lifetime follows nginx, which ranks X-Accel-Expires above Cache-Control, and that above Expires.
func (h Headers) Lifetime(now time.Time) (lifetime time.Duration, stated bool) {
	if accel := h("X-Accel-Expires"); accel != "" {
		if moment, absolute := strings.CutPrefix(accel, "@"); absolute {
			return time.Unix(0, 0).Add(seconds(moment)).Sub(now), true
		}
		return seconds(accel), true
	}
	control := h.cacheControl()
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
	expires := h("Expires")
	if moment, err := http.ParseTime(expires); err == nil {
		return moment.Sub(now), true
	}
	return 0, expires != ""
}

// Stale returns how long past its lifetime the response may be served while it is renewed, and if that fails.
func (h Headers) Stale() (whileUpdating, ifError time.Duration) {
	control := h.cacheControl()
	return seconds(control["stale-while-revalidate"]), seconds(control["stale-if-error"])
}

func (h Headers) cacheControl() map[string]string {
	control := map[string]string{}
	for directive := range strings.SplitSeq(strings.ToLower(h("Cache-Control")), ",") {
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
