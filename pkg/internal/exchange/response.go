package exchange

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// Statuses that are logged and never sent: the connection is closed instead.
const (
	StatusDropped    = 444
	StatusClientGone = 499
)

// statusReroute is no HTTP status, so filters let it pass.
const statusReroute = -1

// Response is the answer on its way back through the filters.
type Response struct {
	// Status is zero until a handler has answered.
	Status int
	// Header has no Content-Length, Date or hop-by-hop fields; the server adds
	// its own.
	Header Header
	// Body is nil if there is none. A filter may wrap it, and then sets
	// ContentLength, which is -1 if unknown. Each Read is sent on at once.
	Body          io.Reader
	ContentLength int64
	// Trailer is filled in by the time that Body ends.
	Trailer Header
	// Tunnel, with status 101, is the backend's side of an upgraded connection.
	// It is closed after TunnelTimeout of silence both ways.
	Tunnel        Tunnel
	TunnelTimeout time.Duration
	// FromBackend is false for what the proxy made itself. Stock marks the
	// proxy's own page for a status, which an error page may replace.
	FromBackend, Stock bool
	// Buffered says that the body is read ahead of the client.
	Buffered bool

	source     io.Closer
	namedRoute string
	reason     []byte
	reasonFor  int
	memory     bytes.Reader
}

// Tunnel is a two-way stream whose directions end separately.
type Tunnel interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Prompt is implemented by a body that can tell that its next Read will not
// wait, which lets the head and the first bytes leave in one write.
type Prompt interface {
	Prompt() bool
}

// BodyIsPrompt reports whether reading the body will not wait.
func (r *Response) BodyIsPrompt() bool {
	if r.Body == io.Reader(&r.memory) {
		return true
	}
	body, ok := r.Body.(Prompt)
	return ok && body.Prompt()
}

// SetReason keeps the backend's words for the present status. They must last as
// long as the exchange.
func (r *Response) SetReason(reason []byte) { r.reason, r.reasonFor = reason, r.Status }

// Reason returns those words, unless a filter has changed the status since.
func (r *Response) Reason() []byte {
	if r.Status != r.reasonFor {
		return nil
	}
	return r.reason
}

// SetSource names what to close when this response is sent or discarded.
func (r *Response) SetSource(source io.Closer) { r.source = source }

func (r *Response) closeSource() {
	if r.source != nil {
		_ = r.source.Close()
		r.source = nil
	}
}

// Reset discards the response. Header values that were handed out stay valid.
func (r *Response) Reset() {
	r.closeSource()
	r.Header.Clear()
	*r = Response{Header: r.Header}
}

// Answered reports whether there is a response.
func (x *Exchange) Answered() bool { return x.Response.Status != 0 }

// Respond replaces any response with one from memory. The body is not copied.
func (x *Exchange) Respond(status int, contentType string, body []byte) {
	r := &x.Response
	r.Reset()
	r.Status, r.ContentLength = status, int64(len(body))
	if contentType != "" {
		r.Header.AddString("Content-Type", contentType)
	}
	if len(body) > 0 {
		r.memory.Reset(body)
		r.Body = &r.memory
	}
}

// Refuse replaces any response with the proxy's own page for a status.
func (x *Exchange) Refuse(status int) {
	if status < http.StatusMultipleChoices || status == http.StatusNotModified {
		x.Respond(status, "", nil)
		return
	}
	x.Respond(status, "text/html", x.Build(func(dst []byte) []byte {
		title := strconv.Itoa(status) + " " + http.StatusText(status)
		return fmt.Appendf(dst, "<!doctype html>\n<title>%s</title>\n<h1>%s</h1>\n", title, title)
	}))
	x.Response.Stock = true
}

// Fail is Refuse with a cause for the error log.
func (x *Exchange) Fail(status int, cause error) {
	x.Refuse(status)
	x.Err = cause
}

// Redirect replaces any response with a redirect.
func (x *Exchange) Redirect(status int, location []byte) {
	x.Refuse(status)
	x.Response.Header.Add("Location", location)
}

// AbsoluteURL puts the request's scheme and host before a location that is only
// a path. It names the listener's port if withPort is set and that is unusual.
func (x *Exchange) AbsoluteURL(location []byte, withPort bool) []byte {
	if len(location) == 0 || location[0] != '/' {
		return location
	}
	return x.Build(func(dst []byte) []byte {
		scheme, usualPort := "http://", uint16(80)
		if x.Conn.TLS != nil || EqualFold(x.Client.Scheme, "https") {
			scheme, usualPort = "https://", 443
		}
		dst = append(append(dst, scheme...), x.Request.Host...)
		if port := x.Conn.Local.Port(); withPort && port != usualPort {
			dst = strconv.AppendUint(append(dst, ':'), uint64(port), 10)
		}
		return append(dst, location...)
	})
}

// Reroute, from a route's filter, has the host choose a route again for the
// request's new path once the filters have returned. Ten reroutes end in 500.
func (x *Exchange) Reroute() {
	x.Response.Reset()
	x.Response.Status, x.Internal = statusReroute, true
}

// RerouteTo is Reroute to the host's named route.
func (x *Exchange) RerouteTo(name string) {
	x.Reroute()
	x.Response.namedRoute = name
}

// Rerouted reports whether a reroute stands in for the response.
func (x *Exchange) Rerouted() bool { return x.Response.Status == statusReroute }

// NamedRoute returns the name that was given to RerouteTo.
func (x *Exchange) NamedRoute() string { return x.Response.namedRoute }
