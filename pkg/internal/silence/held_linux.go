package silence

import (
	"io"
	"iter"
	"net"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// held reads a TCP socket without first trying a read that is bound to fail.
//
// Go forgets at the start of each Read whether its poller has seen the socket
// become readable, so it must try before it may wait. Within one RawConn.Read it
// does not forget. A coroutine therefore stays inside that call, lends out the
// descriptor, and waits when it is asked to.
type held struct {
	state atomic.Int32
	fd    int
	// resume has the coroutine wait for the socket. It ends with its first error.
	resume func() (struct{}, bool)
	stop   func()
	err    error

	// drained says that the last read left no bytes behind.
	drained bool
}

// The states of a held socket. Only whoever leaves heldIdle may use the coroutine.
const (
	notHeld int32 = iota
	heldIdle
	heldInUse
	closed
)

func (c *Conn) isTCP() bool {
	_, is := c.Conn.(*net.TCPConn)
	return is
}

// hold starts the coroutine if it can and must. It fails as a read would.
func (h *held) hold(c *Conn) error {
	if h.state.Load() != notHeld || !c.isTCP() || !h.state.CompareAndSwap(notHeld, heldInUse) {
		return nil
	}
	defer h.leave()
	h.drained = false
	h.resume, h.stop = iter.Pull(func(yield func(struct{}) bool) {
		h.err = c.rawConn().Read(func(fd uintptr) (done bool) {
			h.fd = int(fd)
			return !yield(struct{}{})
		})
	})
	h.resume()
	return h.err
}

func (h *held) enter() bool { return h.state.CompareAndSwap(heldIdle, heldInUse) }

func (h *held) leave() {
	next := heldIdle
	if h.err != nil {
		next, h.err = notHeld, nil
	}
	if !h.state.CompareAndSwap(heldInUse, next) {
		h.stop()
	}
}

func (h *held) release() {
	if h.state.CompareAndSwap(heldIdle, notHeld) {
		h.stop()
	}
}

// close lets go of the socket, whose own Close waits for that.
func (h *held) close() {
	if h.state.Swap(closed) == heldIdle {
		go h.stop() // a caller that is locked to its thread may not switch to a coroutine
	}
}

// wait returns once the socket may have become readable.
func (h *held) wait() error {
	h.resume()
	return h.err
}

// read waits first if the caller expects an answer and nothing else can be there.
// An end of the stream that came with the last bytes then shows only at the deadline,
// unless the caller's write has drawn a reset.
func (h *held) read(c *Conn, p []byte, expecting bool) (int, error) {
	if expecting {
		if err := h.hold(c); err != nil {
			return 0, err
		}
	}
	empty := h.drained && expecting
	h.drained = false
	if len(p) == 0 || !h.enter() {
		return c.Conn.Read(p)
	}
	defer h.leave()
	return h.take(empty, func() (int, error) {
		n, err := unix.Read(h.fd, p)
		h.drained = n > 0 && n < len(p)
		return n, err
	})
}

// take calls a read of the descriptor until it has an outcome. It waits first if
// the socket is known to be empty.
func (h *held) take(empty bool, read func() (int, error)) (int, error) {
	for {
		if empty {
			if err := h.wait(); err != nil {
				return 0, err
			}
		}
		n, err := read()
		switch empty = err == unix.EAGAIN; { //nolint:errorlint // a bare errno
		case empty, err == unix.EINTR: //nolint:errorlint // a bare errno
		case err != nil:
			return 0, &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", err)}
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}
