package variables

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/nginxconf"
)

// Expiry reads its subject as an argument of nginx's expires, and gives the
// value of one of the two headers. For "off" or a bad argument that is empty.
type Expiry struct {
	// CacheControl picks that header, and not Expires.
	CacheControl bool `json:"cacheControl,omitempty"`
	// Modified counts from the response's Last-Modified.
	Modified bool `json:"modified,omitempty"`
	// When, if set, is a variable without which the value is empty too.
	When string `json:"when,omitempty"`
}

// ValidExpiry reports whether text is an argument of expires.
func ValidExpiry(text string) bool {
	_, _, valid := expiryHeaders(text, time.Time{}, time.Time{})
	return valid || text == "off"
}

func (e *Expiry) lookup(x *exchange.Exchange, subject []byte) []byte {
	if e.When != "" && len(x.Variable(e.When)) == 0 {
		return nil
	}
	now := time.Now().Truncate(time.Second)
	from := now
	if modified, err := http.ParseTime(string(x.Response.Header.Get("Last-Modified"))); e.Modified && err == nil {
		from = modified
	}
	expires, cacheControl, _ := expiryHeaders(string(subject), now, from)
	if e.CacheControl {
		return []byte(cacheControl)
	}
	return []byte(expires)
}

func expiryHeaders(text string, now, from time.Time) (expires, cacheControl string, valid bool) {
	switch text {
	case "epoch":
		return "Thu, 01 Jan 1970 00:00:01 GMT", "no-cache", true
	case "max":
		return "Thu, 31 Dec 2037 23:55:55 GMT", "max-age=315360000", true
	}
	moment, valid := expiryMoment(text, now, from)
	switch {
	case !valid:
		return "", "", false
	case moment.Before(now):
		cacheControl = "no-cache"
	default:
		cacheControl = fmt.Sprintf("max-age=%d", moment.Sub(now)/time.Second)
	}
	return moment.UTC().Format(http.TimeFormat), cacheControl, true
}

// expiryMoment reads a span with an optional sign, or "@" and a time of day in UTC.
func expiryMoment(text string, now, from time.Time) (time.Time, bool) {
	const day = 24 * time.Hour
	if clock, daily := strings.CutPrefix(text, "@"); daily {
		offset, valid := nginxconf.ParseTime(clock)
		moment := now.Truncate(day).Add(offset)
		if !moment.After(now) {
			moment = moment.Add(day)
		}
		return moment, valid && offset <= day
	}
	if ago, past := strings.CutPrefix(text, "-"); past {
		span, valid := nginxconf.ParseTime(ago)
		return from.Add(-span), valid
	}
	span, valid := nginxconf.ParseTime(strings.TrimPrefix(text, "+"))
	return from.Add(span), valid
}
