package upstream

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
	"lintel.dev/lintel/pkg/internal/spool"
)

// trip is one exchange on an HTTP/1 connection, and the body of its response.
type trip struct {
	call
	conn      *conn
	keepalive model.Keepalive
	upgrading bool
	upload    *upload

	body  http1.Body
	ahead *spool.ReadAhead
	// released is set by whoever gives the connection back or closes it.
	released            atomic.Bool
	ended               time.Time
	received, bodyBytes int64
}

var trips = sync.Pool{New: func() any { return new(trip) }}

func newTrip(c call, conn *conn) *trip {
	t, _ := trips.Get().(*trip)
	t.call, t.conn, t.keepalive = c, conn, c.manager.keepalive(&c.Keepalive)
	c.timeOut(conn.socket, t)
	c.x.OnFinish(t)
	return t
}

// Waiting implements silence.Watcher.
func (t *trip) Waiting() (excused time.Duration, err error) {
	switch {
	case t.upload.running():
		return silence.Now(), nil
	case t.x.ClientGone():
		return 0, errClientGone
	case t.upload != nil:
		return t.upload.ended, nil
	default:
		return 0, nil
	}
}

func (t *trip) openBody(head http1.Response) {
	response := &t.x.Response
	stated := head.Length
	if !http1.HasBody(t.x.Request.Method, head.Status) {
		head.Length = 0
	}
	t.keepalive.Disabled = t.keepalive.Disabled || head.Length == http1.UntilClose
	t.body = http1.NewBody(t.conn.reader, head.Length, &response.Trailer)
	t.conn.mayTrail = stated != head.Length && stated != http1.UntilClose || head.Length > 0 && !t.body.Arrived()
	response.SetSource(t)
	switch {
	case head.Length == 0:
		t.end()
	case response.Buffered && !t.body.Arrived():
		t.ahead = spool.NewReadAhead(t, t.ResponseDisk)
		response.Body = t.ahead
	default:
		response.Body = t
	}
}

// Prompt implements exchange.Prompt.
func (t *trip) Prompt() bool { return t.body.Prompt() }

// Read gives the connection back as soon as the body has ended.
func (t *trip) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	t.bodyBytes += int64(n)
	if err != nil {
		t.end()
	}
	return n, err
}

// spliceFrom is the size from which sparing the copy pays for the pipe.
const spliceFrom = 32 << 10

// Splice implements http1.Splicer.
func (t *trip) Splice(m http1.Message, to *silence.Conn) (sent http1.Sent, possible bool) {
	arrived, unarrived := t.conn.reader.Buffered(), t.body.Unarrived()
	if t.client != nil || unarrived < spliceFrom || int64(len(arrived))+unarrived != m.Length {
		return sent, false
	}
	spliced, possible := to.Splice(append(m.Head, arrived...), t.conn.socket, unarrived)
	if !possible {
		return sent, false
	}
	sent = http1.Sent{Bytes: spliced.Written, BodyBytes: int64(len(arrived)) + spliced.Read, ReadErr: spliced.ReadErr, WriteErr: spliced.WriteErr}
	t.body.Bypassed(cmp.Or(sent.ReadErr, sent.WriteErr))
	t.bodyBytes += sent.BodyBytes
	t.end()
	return sent, true
}

// Close ends the response, read or not.
func (t *trip) Close() error {
	if t.ahead != nil {
		t.ahead.Stop(t.interrupt)
	}
	t.end()
	attempt := t.attempt()
	attempt.Total, attempt.Received, attempt.Body = t.ended.Sub(attempt.Start), t.received+t.bodyBytes, t.bodyBytes
	return nil
}

// interrupt closes the connection, unless it has been given back already.
func (t *trip) interrupt() {
	if t.released.CompareAndSwap(false, true) {
		t.conn.close()
	}
}

// end keeps the connection only if both messages ended where they said.
func (t *trip) end() {
	if !t.ended.IsZero() {
		return
	}
	t.ended = time.Now()
	if !t.released.CompareAndSwap(false, true) {
		return
	}
	if t.body.Done() && t.upload.complete() && len(t.conn.reader.Buffered()) == 0 {
		t.conn.socket.Watcher = nil
		t.target.keep(t.conn, &t.keepalive)
	} else {
		t.conn.close()
	}
}

// Finish waits for the upload, which reads from the exchange.
func (t *trip) Finish(*exchange.Exchange) {
	if t.upload != nil {
		<-t.upload.done
		t.attempt().Sent = t.upload.sent.Bytes
	}
	*t = trip{}
	trips.Put(t)
}

// upload sends a request beside the reading of its response. A nil one stands
// for a request that was sent before.
type upload struct {
	done chan struct{}
	// drained is set once the body has no more to give, before its last write.
	drained atomic.Bool
	body    io.Reader
	left    int64
	// These are set before done is closed; ended is by silence.Now.
	sent  http1.Sent
	ended time.Duration
}

// settleTime is the wait for an upload whose last write is under way.
const settleTime = 50 * time.Millisecond

func (t *trip) startUpload(message http1.Message, block *spool.Block) {
	u := &upload{done: make(chan struct{}), body: message.Body, left: message.Length}
	t.upload, message.Body = u, u
	if !message.Prompt {
		t.x.Request.DropBody() // it can be read only once
	}
	conn := t.conn
	go func() {
		u.sent = message.Send(conn)
		u.ended = silence.Now()
		spool.PutBlock(block)
		close(u.done)
		// After any other error the backend may have answered, and closed.
		if u.failure() != nil {
			conn.close()
		}
	}()
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.body.Read(p)
	if u.left -= int64(n); err != nil || u.left == 0 {
		u.drained.Store(true)
	}
	return n, err
}

func (u *upload) running() bool {
	if u == nil {
		return false
	}
	select {
	case <-u.done:
		return false
	default:
		return true
	}
}

// complete reports whether the whole request was sent.
func (u *upload) complete() bool {
	if u == nil {
		return true
	}
	if u.running() && u.drained.Load() {
		select {
		case <-u.done:
		case <-time.After(settleTime):
		}
	}
	return !u.running() && u.sent.ReadErr == nil && u.sent.WriteErr == nil
}

// failure returns the error for which the upload closed the connection.
func (u *upload) failure() error {
	switch {
	case u == nil || u.running():
		return nil
	case u.sent.ReadErr != nil:
		return requestBodyError{u.sent.ReadErr}
	case errors.Is(u.sent.WriteErr, os.ErrDeadlineExceeded):
		return u.sent.WriteErr
	default:
		return nil
	}
}

var (
	_ silence.Watcher = (*trip)(nil)
	_ http1.Splicer   = (*trip)(nil)
)
