// Package gather joins the small writes to a connection, each of which would
// cost a system call and a packet. It belongs beneath TLS.
package gather

import (
	"net"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// RecordBytes is the most that a TLS record holds.
	RecordBytes = 16 << 10
	// maxPending takes the records of a 64 KiB block. A writer with more waits.
	maxPending = 72 << 10
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Conn passes writes straight on, until it is told otherwise.
type Conn struct {
	net.Conn

	writing atomic.Bool

	mu      sync.Mutex
	mode    mode
	pending *[]byte
	err     error
}

type mode int

const (
	direct mode = iota
	holding
	behind
)

// Hold keeps writes until Flush.
func (c *Conn) Hold() { c.enter(holding) }

// WriteBehind, from now on, sends what is written once the goroutines that are
// ready to run have had their turn. A write that fails closes the connection.
func (c *Conn) WriteBehind() { c.enter(behind) }

func (c *Conn) enter(m mode) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mode = m
}

// Write implements io.Writer.
func (c *Conn) Write(p []byte) (int, error) {
	c.writing.Store(true)
	defer c.writing.Store(false)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending != nil && len(*c.pending)+len(p) > maxPending {
		c.send()
	}
	switch {
	case c.err != nil:
		return 0, c.err
	case c.mode == direct || len(p) > maxPending:
		return c.Conn.Write(p)
	case c.pending == nil:
		if c.pending, _ = buffers.Get().(*[]byte); c.mode == behind {
			go c.flushSoon()
		}
	}
	*c.pending = append(*c.pending, p...)
	return len(p), nil
}

func (c *Conn) flushSoon() {
	runtime.Gosched()
	if c.Flush() != nil {
		_ = c.Conn.Close() // nobody else may be about to write
	}
}

// Flush sends what is pending, and ends a Hold.
func (c *Conn) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mode == holding {
		c.mode = direct
	}
	if c.pending != nil {
		c.send()
		buffers.Put(c.pending)
		c.pending = nil
	}
	return c.err
}

func (c *Conn) send() {
	if c.err == nil && len(*c.pending) > 0 {
		_, c.err = c.Conn.Write(*c.pending)
	}
	*c.pending = (*c.pending)[:0]
}

// Close waits for what was written to be sent, unless it is to interrupt a Write.
func (c *Conn) Close() error {
	if !c.writing.Load() {
		_ = c.Flush()
	}
	return c.Conn.Close()
}
