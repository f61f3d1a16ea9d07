package external

import (
	"cmp"
	"net/http"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// maxDrainedBytes is the longest body that is read to save the connection.
const maxDrainedBytes = 16 << 10

var (
	// bodyHeaders would have the service wait for a body, or leave HTTP.
	bodyHeaders = []string{"Content-Length", "Transfer-Encoding", "Expect", "Upgrade"}
	// conditionalHeaders could get a reply that is good for one client alone.
	conditionalHeaders = []string{"If-Match", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since", "If-Range", "Range"}
)

// ask returns the service's status, and leaves its headers in call.Upstream.
func (g *Guard) ask(x, call *exchange.Exchange) int {
	if status, returned := g.before.Decide(call); returned {
		return status
	}
	if err := g.prepare(x, call); err != nil {
		call.Err = err
		return http.StatusInternalServerError
	}
	if g.cache == nil {
		return g.send(call)
	}
	key := g.cache.keyOf(call)
	if status, found := g.cache.load(key, call, time.Now()); found {
		return status
	}
	for _, name := range conditionalHeaders {
		call.Request.Header.Del(name)
	}
	status := g.send(call)
	if call.Response.FromBackend {
		g.cache.store(key, call, time.Now())
	}
	return status
}

func (g *Guard) prepare(x, call *exchange.Exchange) error {
	out := &call.Outbound
	if err := out.SetURL(g.url.Expand(call)); err != nil {
		return err
	}
	out.Host = exchange.WithoutPort(out.Host)
	if out.Target == nil {
		out.Target = []byte{'/'}
	}
	// What earlier filters vouch for, such as a client certificate, holds for this call too.
	out.Header.CopyFrom(&x.Outbound.Header)
	for _, header := range g.headers {
		out.Header.Set(header.name, header.value.Expand(call))
	}
	for _, header := range g.headers {
		call.Request.Header.DelLookalikes(header.name)
	}
	for _, name := range bodyHeaders {
		call.Request.Header.Del(name)
	}
	return nil
}

func (g *Guard) send(call *exchange.Exchange) int {
	// Outside the call itself, $request_method is the client's.
	defer func(method string) { call.Request.Method = method }(call.Request.Method)
	call.Request.Method = cmp.Or(g.config.Method, http.MethodGet)
	g.service.Serve(call)
	// A body is never waited for: the verdict is in the head.
	if reply := &call.Response; reply.Body != nil && reply.BodyIsPrompt() && 0 < reply.ContentLength && reply.ContentLength <= maxDrainedBytes {
		_, _ = reply.Body.Read(make([]byte, reply.ContentLength))
	}
	return call.Response.Status
}
