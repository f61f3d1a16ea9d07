package downstream

import (
	"errors"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

// Site is what a listener serves. Its limits have no field left zero.
type Site interface {
	// Limits hold until a request's host is known.
	Limits() *model.ClientLimits
	// HTTP2Streams is zero where HTTP/2 is off.
	HTTP2Streams() int
	// Serve answers a request, also one that was refused already, and sets its Limits.
	exchange.Handler
	// Panicked is told, on the stack that failed, of a bug that ended a request.
	Panicked(cause any)
}

// Client is an accepted connection, after any PROXY header and handshake.
type Client struct {
	Session *Session
	// Stream is Socket, or the TLS on top of it.
	Stream net.Conn
	Socket *silence.Conn
	Facts  *exchange.Conn
	Site   Site
}

// Serve answers requests until the connection is of no more use, and then closes
// the session. It may return earlier, and go on in another goroutine.
func (c *Client) Serve() {
	if c.Facts.TLS == nil || c.Facts.TLS.NegotiatedProtocol != "h2" {
		c.serveHTTP1()
		return
	}
	// This leaves behind the stack that the handshake grew.
	go func() {
		defer func() { c.finish(recover()) }()
		c.serveHTTP2()
	}()
}

func (c *Client) finish(panicked any) {
	if panicked != nil {
		c.Site.Panicked(panicked)
	}
	c.Session.Close()
}

// count notes a request, and returns its number on this connection.
func (c *Client) count() int64 {
	c.Session.all.requests.Add(1)
	return c.Facts.Requests.Add(1)
}

// spent reports whether the connection should end with request number n.
func (c *Client) spent(n int64, limits *model.ClientLimits) bool {
	return n >= int64(limits.Requests) || c.Session.all.leaving.Load()
}

// silent reports whether the response stands for closing without an answer. As
// in nginx, a client that was too slow is logged with 408 and told nothing.
func silent(x *exchange.Exchange) bool {
	status := x.Response.Status
	return (status == exchange.StatusDropped || status == exchange.StatusClientGone) && !x.Response.FromBackend ||
		status == http.StatusRequestTimeout && x.Response.Stock && errors.Is(x.Err, os.ErrDeadlineExceeded)
}

type stamp struct {
	second int64
	text   string
}

var lastStamp atomic.Pointer[stamp]

// date returns the value of the Date header.
func date() string {
	now := time.Now()
	last := lastStamp.Load()
	if last == nil || last.second != now.Unix() {
		last = &stamp{now.Unix(), now.UTC().Format(http.TimeFormat)}
		lastStamp.Store(last)
	}
	return last.text
}
