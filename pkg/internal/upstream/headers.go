package upstream

import (
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
)

// EachField visits the end-to-end fields that the backend is to get: those that
// filters set, and then the client's others. Host is not among them.
func EachField(x *exchange.Exchange, visit func(exchange.Field)) {
	overrides := x.Outbound.Header.Fields()
	for _, field := range overrides {
		if len(field.Value) > 0 && !managed(&field) {
			visit(field)
		}
	}
	for _, field := range x.Request.Header.Fields() {
		if !managed(&field) && !field.Is("TE") && !field.Is("Expect") && !overridden(overrides, field.Name) {
			visit(field)
		}
	}
}

// managed fields are written by each carrier for itself.
func managed(field *exchange.Field) bool {
	return field.Is("Host") || field.Is("Upgrade") || http1.IsHopByHop(field)
}

func overridden(overrides []exchange.Field, name []byte) bool {
	for i := range overrides {
		if len(overrides[i].Name) == len(name) && exchange.EqualFold(overrides[i].Name, name) {
			return true
		}
	}
	return false
}

// adoptResponse makes the head in x.Upstream.Header that of the response.
func (c *call) adoptResponse(status int, length int64) {
	x := c.x
	x.Response.Status, x.Response.ContentLength, x.Response.FromBackend = status, max(length, -1), true
	x.Response.Buffered = c.BufferResponse
	for _, field := range x.Upstream.Header.Fields() {
		if field.Is("X-Accel-Buffering") {
			x.Response.Buffered = exchange.EqualFold(field.Value, "yes") || x.Response.Buffered && !exchange.EqualFold(field.Value, "no")
		}
		if !http1.IsHopByHop(&field) && !field.Is("Date") {
			x.Response.Header.Append(field)
		}
	}
	c.attempt().Status = status
}
