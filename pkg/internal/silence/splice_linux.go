package silence

import (
	"errors"
	"io"
	"net"

	"golang.org/x/sys/unix"
)

// Splice sends head, and then length bytes from another connection without
// copying them. Each side keeps its time-outs. It reports false, having done
// nothing, if either is no TCP socket or no pipe is free.
func (c *Conn) Splice(head []byte, from *Conn, length int64) (result Spliced, possible bool) {
	if !c.isTCP() || !from.isTCP() || len(from.unread) > 0 || len(head) > pipeBytes/2 {
		return result, false
	}
	p := pipes.get()
	if p == nil {
		return result, false
	}
	defer pipes.put(p)
	if !p.load(head) {
		return result, false
	}
	// The head leaves with what has arrived, but waits for nothing.
	if from.held.enter() {
		n, _ := p.fill(from.held.fd, length) // after an error the next read finds the stream's end
		result.Read, from.held.drained = int64(n), false
		from.held.leave()
	}
	for {
		_, result.WriteErr = c.timedWrite(func(int) (int, error) {
			before := p.filled
			err := p.drain(c.rawConn())
			result.Written += int64(before - p.filled)
			return before - p.filled, err
		})
		if result.WriteErr != nil || result.Read == length {
			return result, true
		}
		n, err := from.timedRead(func() (int, error) { return from.fill(p, length-result.Read) })
		if result.Read += int64(n); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if result.ReadErr = err; err != nil {
			return result, true
		}
	}
}

// fill waits for some bytes, and moves them to an empty pipe.
func (c *Conn) fill(p *pipe, most int64) (int, error) {
	h := &c.held
	if err := h.hold(c); err != nil {
		return 0, err
	}
	if !h.enter() {
		return 0, net.ErrClosed
	}
	defer h.leave()
	h.drained = false
	return h.take(false, func() (int, error) { return p.fill(h.fd, most) })
}

func splice(from, to, most int) (int, error) {
	n, err := unix.Splice(from, nil, to, nil, most, unix.SPLICE_F_MOVE|unix.SPLICE_F_NONBLOCK)
	return max(int(n), 0), err
}
