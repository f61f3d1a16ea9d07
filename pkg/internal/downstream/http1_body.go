package downstream

import (
	"fmt"
	"io"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
)

// http1Body is a request's body. It may be read beside the writing of the
// response, which is why its progress is atomic.
type http1Body struct {
	conn     *http1Conn
	body     http1.Body
	received atomic.Int64
	done     atomic.Bool
}

func (b *http1Body) reset(conn *http1Conn, length int64) {
	b.conn, b.body = conn, http1.NewBody(conn.reader, length, nil)
	b.received.Store(0)
	b.done.Store(length == 0)
}

// Read asks for the body only now, so that a refused request need not send it.
func (b *http1Body) Read(p []byte) (int, error) {
	b.conn.writeMu.Lock()
	if b.conn.owesContinue {
		b.conn.owesContinue = false
		_, _ = io.WriteString(b.conn.Stream, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	b.conn.writeMu.Unlock()

	if x := b.conn.x; x != nil {
		b.conn.Socket.ReadTimeout = x.Limits.BodyTimeout
	}
	n, err := b.body.Read(p)
	b.received.Add(int64(n))
	b.done.Store(b.body.Done())
	if err != nil && http1.IsSyntax(err) {
		err = fmt.Errorf("%w: %w", exchange.ErrBodyMalformed, err)
	}
	return n, err
}
