// Package silence gives connections time-outs that measure silence.
package silence

import (
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A waiting read consults its watcher after a tick, and then ever more seldom,
// so that thousands of quiet streams cost little.
const (
	tick        = 500 * time.Millisecond
	longestTick = 4 * time.Second
)

var epoch = time.Now()

// Now is a monotonic clock that costs half of time.Now.
func Now() time.Duration { return time.Since(epoch) }

// At is Now for a time that was read already.
func At(t time.Time) time.Duration { return t.Sub(epoch) }

// Watcher looks after a read that is taking a while.
type Watcher interface {
	// Waiting may end the read with an error. Until excused, a time by Now, the
	// peer had good reason to be silent, and the time-out counts from then.
	Waiting() (excused time.Duration, err error)
}

// Conn fails a read or write that makes no progress for its time-out; zero is
// none. It belongs beneath TLS, which does not survive a write deadline.
//
// Moving a deadline costs as much as parsing a request. So one that is set is
// left alone while it is early enough, and moved on only when it fires.
type Conn struct {
	net.Conn
	ReadTimeout, WriteTimeout time.Duration
	// ReadBy, a time by Now, ends reads even while they make progress.
	ReadBy  time.Duration
	Watcher Watcher

	readDeadline, writeDeadline time.Duration
	unread                      []byte

	findRaw sync.Once
	raw     syscall.RawConn
}

// Spliced is how a Splice fared.
type Spliced struct {
	// Read counts the bytes from the source. Written counts the head too.
	Read, Written     int64
	ReadErr, WriteErr error
}

// Unread puts back bytes that were read too early.
func (c *Conn) Unread(early []byte) { c.unread = slices.Concat(early, c.unread) }

// Read implements io.Reader.
func (c *Conn) Read(p []byte) (int, error) {
	if len(c.unread) > 0 {
		n := copy(p, c.unread)
		c.unread = c.unread[n:]
		return n, nil
	}
	return c.timedRead(func() (int, error) { return c.Conn.Read(p) })
}

func (c *Conn) timedRead(read func() (int, error)) (int, error) {
	if c.ReadTimeout == 0 && c.ReadBy == 0 {
		disarm(&c.readDeadline, c.SetReadDeadline)
		return read()
	}
	now := Now()
	for start, limit := now, c.readLimit(now); ; {
		wake := limit
		if c.Watcher != nil {
			wake = min(limit, now+min(tick+(now-start)/4, longestTick))
		}
		if c.readDeadline <= now || c.readDeadline > wake {
			c.readDeadline = wake
			_ = c.SetReadDeadline(epoch.Add(wake))
		}
		n, err := read()
		if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		now = Now()
		if c.Watcher != nil {
			excused, err := c.Watcher.Waiting()
			if err != nil {
				return 0, err
			}
			limit = max(limit, c.readLimit(excused))
		}
		if now >= limit {
			return 0, err
		}
	}
}

func (c *Conn) readLimit(now time.Duration) time.Duration {
	if c.ReadBy != 0 && (c.ReadTimeout == 0 || c.ReadBy < now+c.ReadTimeout) {
		return c.ReadBy
	}
	return now + c.ReadTimeout
}

// Write implements io.Writer.
func (c *Conn) Write(p []byte) (int, error) {
	return c.timedWrite(func(written int) (int, error) { return c.Conn.Write(p[written:]) })
}

func (c *Conn) timedWrite(writeFrom func(written int) (int, error)) (written int, err error) {
	if c.WriteTimeout == 0 {
		disarm(&c.writeDeadline, c.SetWriteDeadline)
		return writeFrom(0)
	}
	now := Now()
	for limit := now + c.WriteTimeout; ; {
		// Progress shows only when a deadline fires, so look often enough.
		if wake := min(limit, now+tick); c.writeDeadline <= now || c.writeDeadline > wake {
			c.writeDeadline = wake
			_ = c.SetWriteDeadline(epoch.Add(wake))
		}
		n, err := writeFrom(written)
		written += n
		if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
		c.writeDeadline = now // it has fired, even if it was one that TLS set as it closed
		if now = Now(); n > 0 {
			limit = now + c.WriteTimeout
		}
		if now >= limit {
			return written, err
		}
	}
}

func disarm(deadline *time.Duration, set func(time.Time) error) {
	if *deadline != 0 {
		*deadline = 0
		_ = set(time.Time{})
	}
}

// Untimed lifts the time-outs, for a user with timers of its own.
func (c *Conn) Untimed() {
	c.ReadTimeout, c.WriteTimeout, c.ReadBy, c.Watcher = 0, 0, 0, nil
	disarm(&c.readDeadline, c.SetReadDeadline)
	disarm(&c.writeDeadline, c.SetWriteDeadline)
}

// CloseWrite ends the sending direction, or all if there is no such thing.
func (c *Conn) CloseWrite() error { return CloseWrite(c.Conn) }

// CloseWrite ends the sending direction of any connection.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// rawConn returns nil if there is no socket beneath.
func (c *Conn) rawConn() syscall.RawConn {
	c.findRaw.Do(func() {
		if socket, ok := c.Conn.(syscall.Conn); ok {
			c.raw, _ = socket.SyscallConn()
		}
	})
	return c.raw
}
