package silence

import (
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// batchWait is the longest that bytes are left in their socket for more to join them.
const batchWait = 5 * time.Millisecond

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
	in := p.intake
	in.open(from.rawConn(), length)
	defer in.close()
	in.takeArrived() // the head leaves with that, but waits for nothing
	for result.ReadErr == nil {
		_, result.WriteErr = c.timedWrite(func(int) (int, error) {
			before := p.filled
			err := p.drain(c.rawConn())
			result.Written += int64(before - p.filled)
			return before - p.filled, err
		})
		if result.WriteErr != nil || in.left == 0 {
			break
		}
		result.ReadErr = from.feed(in)
	}
	result.Read = length - in.left
	return result, true
}

func (c *Conn) isTCP() bool {
	_, is := c.Conn.(*net.TCPConn)
	return is
}

// feed waits for some bytes. It ends the batching for a source that is too slow for it.
func (c *Conn) feed(in *intake) (err error) {
	if in.batching {
		timeout, watcher := c.ReadTimeout, c.Watcher
		c.ReadTimeout, c.Watcher = batchWait, nil // a watcher could excuse the silence
		_, err = c.timedRead(in.take)
		c.ReadTimeout, c.Watcher = timeout, watcher
		in.batching = !errors.Is(err, os.ErrDeadlineExceeded)
	}
	if !in.batching {
		_, err = c.timedRead(in.take)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
