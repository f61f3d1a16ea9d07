package silence

import (
	"cmp"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// intake moves a known number of bytes from a socket into a pipe.
//
// Waking costs more than splicing what one packet holds. While it is batching,
// the socket's low-water mark therefore lets it sleep until a pipeful is there.
type intake struct {
	pipe     *pipe
	from     syscall.RawConn
	left     int64
	batching bool
	mark     int
	err      error

	// These are methods, bound once so that a call allocates nothing.
	pull          func(fd uintptr) bool
	try, dropMark func(fd uintptr)
}

func newIntake(p *pipe) *intake {
	in := &intake{pipe: p}
	in.pull = in.pullFrom
	in.try = func(fd uintptr) { in.splice(fd) }
	in.dropMark = func(fd uintptr) { in.setMark(fd, 1) }
	return in
}

func (in *intake) open(from syscall.RawConn, length int64) {
	in.from, in.left, in.batching, in.mark = from, length, true, 1
}

// close leaves the socket as it was found.
func (in *intake) close() {
	if in.mark != 1 {
		_ = in.from.Control(in.dropMark)
	}
	in.from = nil
}

// takeArrived does not wait. After an error, take finds the stream's end.
func (in *intake) takeArrived() { _ = in.from.Control(in.try) }

// take waits for some bytes. The pipe must be empty.
func (in *intake) take() (int, error) {
	in.err = nil
	err := in.from.Read(in.pull)
	return in.pipe.filled, cmp.Or(err, in.err)
}

func (in *intake) pullFrom(fd uintptr) (done bool) {
	switch {
	case in.splice(fd):
		return true
	case in.batching:
		in.setMark(fd, int(min(in.left, pipeBytes)))
	default:
		in.setMark(fd, 1)
	}
	return false
}

// splice reports false if the socket has nothing yet.
func (in *intake) splice(fd uintptr) (done bool) {
	n, err := splice(int(fd), in.pipe.in, int(min(in.left, pipeBytes)))
	in.pipe.filled, in.left = in.pipe.filled+n, in.left-int64(n)
	switch {
	case err == unix.EAGAIN: //nolint:errorlint // a bare errno
		return false
	case err != nil:
		in.err = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("splice", err)}
	case n == 0:
		in.err = io.EOF
	}
	return true
}

func (in *intake) setMark(fd uintptr, bytes int) {
	if bytes != in.mark && unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes) == nil {
		in.mark = bytes
	}
}
