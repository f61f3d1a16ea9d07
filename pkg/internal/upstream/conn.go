package upstream

import (
	"net"
	"time"

	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	readBufferSize = 8 << 10
	// freshFor is how long after its last use a connection needs no check
	// before a request that can be sent again.
	freshFor = 100 * time.Millisecond
)

// conn is an HTTP/1 connection to a backend.
type conn struct {
	net.Conn
	// socket is beneath any TLS.
	socket   *silence.Conn
	reader   *http1.Reader
	identity tlsIdentity
	// mayTrail says that the last response came in pieces, or stated a body that
	// it may not have. Bytes past its end would then not be in the buffer yet,
	// and must not pass for the answer to somebody else.
	mayTrail bool

	requests                   int
	opened, idleSince, expires time.Duration
}

// quiet reports whether the backend has neither closed nor sent anything unasked.
func (c *conn) quiet() bool { return c.socket.Peek() == silence.Quiet }

// close never waits, as the farewell of TLS could.
func (c *conn) close() { _ = c.socket.Close() }

// conn returns an idle connection that is fit for the call, or a new one.
func (c *call) conn() (*conn, error) {
	for c.reuse != reuseNever {
		idle := c.target.takeIdle(c.client.id())
		if idle == nil {
			break
		}
		now := silence.Now()
		trusted := c.reuse == reuseOptimistic && now-idle.idleSince < freshFor && !idle.mayTrail
		if now < idle.expires && (trusted || idle.quiet()) {
			return idle, nil
		}
		idle.close()
	}
	return c.newConn()
}

func (c *call) newConn() (*conn, error) {
	stream, socket, err := c.target.connect(c.x.Context(), c.client, c.within(c.ConnectTimeout))
	if err != nil {
		return nil, err
	}
	c.attempt().Connect = time.Since(c.attempt().Start)
	return &conn{
		Conn: stream, socket: socket, reader: http1.NewReader(stream, readBufferSize),
		identity: c.client.id(), opened: silence.Now(),
	}, nil
}

// tunnel is a connection after an upgrade, with what was read past the head.
type tunnel struct{ *conn }

func (t tunnel) Read(p []byte) (int, error) { return t.reader.Read(p) }
func (t tunnel) CloseWrite() error          { return silence.CloseWrite(t.Conn) }
func (t tunnel) Close() error               { return t.socket.Close() }
