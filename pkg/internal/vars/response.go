package vars

import (
	"strconv"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// responseVariables describe the answer, and the time that it took.
var responseVariables = map[string]Appender{
	"status":          number(func(x *exchange.Exchange) int64 { return int64(x.Response.Status) }),
	"request_length":  number(func(x *exchange.Exchange) int64 { return x.Received }),
	"bytes_received":  number(func(x *exchange.Exchange) int64 { return x.Received }),
	"bytes_sent":      number(func(x *exchange.Exchange) int64 { return x.Sent }),
	"body_bytes_sent": number(func(x *exchange.Exchange) int64 { return x.BodySent }),
	"request_time":    elapsed,
	"session_time":    elapsed,
	"time_local":      now("02/Jan/2006:15:04:05 -0700"),
	"time_iso8601":    now("2006-01-02T15:04:05-07:00"),
	"msec": func(dst []byte, _ *exchange.Exchange) []byte {
		return appendSeconds(dst, time.Duration(time.Now().UnixNano()))
	},

	"proxy_upstream_name":             text(func(x *exchange.Exchange) string { return x.Upstream.Name }),
	"proxy_host":                      text(func(x *exchange.Exchange) string { return x.Upstream.Name }),
	"proxy_alternative_upstream_name": text(func(x *exchange.Exchange) string { return x.Upstream.Alternative }),

	"upstream_addr":            eachAttempt(func(dst []byte, a *exchange.Attempt) []byte { return append(dst, a.Address...) }),
	"upstream_status":          eachNumber(func(a *exchange.Attempt) int64 { return int64(a.Status) }),
	"upstream_response_length": eachNumber(func(a *exchange.Attempt) int64 { return a.Body }),
	"upstream_bytes_received":  eachNumber(func(a *exchange.Attempt) int64 { return a.Received }),
	"upstream_bytes_sent":      eachNumber(func(a *exchange.Attempt) int64 { return a.Sent }),
	"upstream_connect_time":    eachTime(func(a *exchange.Attempt) time.Duration { return a.Connect }),
	"upstream_header_time":     eachTime(func(a *exchange.Attempt) time.Duration { return a.Header }),
	"upstream_response_time":   eachTime(func(a *exchange.Attempt) time.Duration { return a.Total }),
}

func elapsed(dst []byte, x *exchange.Exchange) []byte { return appendSeconds(dst, time.Since(x.Start)) }

func now(layout string) Appender {
	return func(dst []byte, _ *exchange.Exchange) []byte { return time.Now().AppendFormat(dst, layout) }
}

func appendSeconds(dst []byte, d time.Duration) []byte {
	const digits = "0123456789"
	millis := max(0, d.Milliseconds())
	dst = strconv.AppendInt(dst, millis/1000, 10)
	return append(dst, '.', digits[millis/100%10], digits[millis/10%10], digits[millis%10])
}

func eachAttempt(value func(dst []byte, a *exchange.Attempt) []byte) Appender {
	return func(dst []byte, x *exchange.Exchange) []byte {
		for i := range x.Upstream.Attempts {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = value(dst, &x.Upstream.Attempts[i])
		}
		return dst
	}
}

func eachNumber(value func(*exchange.Attempt) int64) Appender {
	return eachAttempt(func(dst []byte, a *exchange.Attempt) []byte { return strconv.AppendInt(dst, value(a), 10) })
}

func eachTime(value func(*exchange.Attempt) time.Duration) Appender {
	return eachAttempt(func(dst []byte, a *exchange.Attempt) []byte { return appendSeconds(dst, value(a)) })
}
