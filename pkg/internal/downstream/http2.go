package downstream

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"lintel.dev/lintel/pkg/internal/gather"
)

// maxFrameBytes is the least that HTTP/2 allows. A connection keeps a buffer of the
// largest size that it has announced, whether or not the frame then comes.
const maxFrameBytes = 16 << 10

// discarded takes net/http's complaints about clients, which anybody can cause.
var discarded = log.New(io.Discard, "", 0)

// serveHTTP2 lends the connection to a net/http server of its own, which so has
// the settings of this moment and can be told to leave by itself.
func (c *Client) serveHTTP2() {
	limits := c.Site.Limits()
	c.Socket.Untimed()
	c.Socket.WriteTimeout = limits.SendTimeout
	listener := &oneConn{conn: gathering(c.Stream), closed: make(chan struct{})}
	var handlers sync.RWMutex
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			c.serveStream(w, r)
		}),
		Protocols: new(http.Protocols),
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams:         c.Site.HTTP2Streams(),
			PermitProhibitedCipherSuites: true, MaxReadFrameSize: maxFrameBytes,
		},
		ReadHeaderTimeout: limits.HeaderTimeout, IdleTimeout: limits.IdleTimeout, MaxHeaderBytes: limits.HeaderBytes,
		DisableGeneralOptionsHandler: true, ErrorLog: discarded,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateActive:
				c.Session.Busy()
			case http.StateIdle:
				c.Session.wait()
			case http.StateClosed:
				close(listener.closed)
			default:
			}
		},
	}
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	goAway := func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = server.Shutdown(ended)
	}
	listener.accepted = func() { c.Session.goAway.Store(&goAway) }
	_ = server.Serve(listener)
	<-listener.closed
	// The session lasts until its handlers have logged their requests.
	handlers.Lock()
	defer handlers.Unlock()
}

// gathering joins the frames that net/http writes one by one, such as a
// response's head and its body.
func gathering(stream net.Conn) net.Conn {
	secure, is := stream.(*tls.Conn)
	if !is {
		plain := &gather.Conn{Conn: stream}
		plain.WriteBehind()
		return plain
	}
	if beneath, gathers := secure.NetConn().(*gather.Conn); gathers {
		beneath.WriteBehind()
	}
	return secure
}

// oneConn is a listener that yields one connection, and then ends its server's
// loop. The server goes on serving that connection.
type oneConn struct {
	conn     net.Conn
	given    bool
	accepted func()
	closed   chan struct{}
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.given {
		l.accepted()
		return nil, net.ErrClosed
	}
	l.given = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
