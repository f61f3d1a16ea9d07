package cache

import (
	"bytes"
	"net/http"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// entry is a response. Once stored it never changes.
type entry struct {
	status int
	header *exchange.Header
	body   []byte
	size   int
	freshness
}

// newEntry copies the head of the exchange's response.
func newEntry(x *exchange.Exchange, fresh freshness) *entry {
	const fieldBytes = 48
	e := &entry{status: x.Response.Status, header: &exchange.Header{}, freshness: fresh}
	e.header.CopyFrom(&x.Response.Header)
	// An affinity cookie is the proxy's own, and meant for one client.
	e.header.DelFunc(func(field exchange.Field) bool { return field.Is("Set-Cookie") && !x.Upstream.Gave(field) })
	for _, field := range e.header.Fields() {
		e.size += fieldBytes + len(field.Name) + len(field.Value)
	}
	return e
}

// serve answers with the entry, as if the backend had.
func (e *entry) serve(x *exchange.Exchange) {
	x.Respond(e.status, "", e.body)
	x.Response.FromBackend = true
	x.Response.Header.CopyFrom(e.header)
	x.Upstream.Header.Clear()
	x.Upstream.Header.CopyFrom(e.header)
	e.answerConditional(x)
}

// answerConditional turns the response into a 304 if the client has this entry.
func (e *entry) answerConditional(x *exchange.Exchange) {
	if e.status == http.StatusOK && x.Request.Method != http.MethodPost && e.heldBy(&x.Request.Header) {
		x.Response.Status, x.Response.Body, x.Response.ContentLength = http.StatusNotModified, nil, -1
		x.Response.Header.Del("Content-Type")
	}
}

func (e *entry) heldBy(request *exchange.Header) bool {
	if tags := request.Joined("If-None-Match"); len(tags) > 0 {
		own := withoutWeakness(e.header.Get("ETag"))
		for tag := range bytes.SplitSeq(tags, []byte(",")) {
			if tag = withoutWeakness(tag); string(tag) == "*" || len(own) > 0 && bytes.Equal(tag, own) {
				return true
			}
		}
		return false
	}
	since := request.Get("If-Modified-Since")
	return len(since) > 0 && bytes.Equal(since, e.header.Get("Last-Modified"))
}

func withoutWeakness(tag []byte) []byte { return bytes.TrimPrefix(bytes.TrimSpace(tag), []byte("W/")) }

// expiredFor is negative while the entry is fresh.
func (e *entry) expiredFor() time.Duration { return time.Since(e.expires) }
