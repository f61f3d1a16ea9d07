package external

import (
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/lru"
)

func TestHowLongAReplyIsKept(t *testing.T) {
	now := time.Unix(1000, 0)
	for _, c := range []struct {
		status int
		header string
		want   time.Duration
	}{
		{200, "", time.Hour},
		{401, "", time.Second},
		{200, "Set-Cookie: a=1|Cache-Control: max-age=60", 0},
		{200, "Vary: *", 0},
		{200, "Cache-Control: max-age=60, Private", 0},
		{200, "Cache-Control: max-age=soon", 0},
		{200, "Cache-Control: public", time.Hour},
		{200, "Cache-Control: s-maxage=30|Cache-Control: max-age=60", 30 * time.Second},
		{200, "Cache-Control: max-age=60|Expires: 0", time.Minute},
		{200, "Expires: 0", 0},
		{200, "Expires: Thu, 01 Jan 1970 00:16:50 GMT", 10 * time.Second},
		{200, "X-Accel-Expires: 5|Cache-Control: no-cache", 5 * time.Second},
		{200, "X-Accel-Expires: @1020", 20 * time.Second},
	} {
		cache := &routeCache{
			replies:   &replies{entries: lru.New[cacheKey, *reply](cacheBytes)},
			lifetimes: []Lifetime{{Statuses: []int{200}, For: time.Hour}, {For: time.Second}},
		}
		call := exchange.New(t.Context(), &exchange.Conn{}, nil)
		call.Response.Status = c.status
		for line := range strings.FieldsFuncSeq(c.header, func(r rune) bool { return r == '|' }) {
			name, value, _ := strings.Cut(line, ": ")
			call.Upstream.Header.AddString(name, value)
		}
		cache.store(cacheKey{}, call, now)
		_, before := cache.load(cacheKey{}, call, now.Add(c.want-time.Millisecond))
		_, after := cache.load(cacheKey{}, call, now.Add(c.want))
		if before != (c.want > 0) || after {
			t.Errorf("%d %q: found just before %v = %v, and then = %v", c.status, c.header, c.want, before, after)
		}
		call.Release()
	}
}
