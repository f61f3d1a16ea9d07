package silence

import (
	"cmp"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// pipeBytes and maxPipes bound the memory that slow clients hold in the kernel. Together
	// they are half of what Linux grants a user without privileges.
	pipeBytes = 256 << 10
	maxPipes  = 128
	// keepPipes is the longest that an unused pipe stays open.
	keepPipes = time.Second
)

// SpliceDescriptors returns the most descriptors that Splice holds.
var SpliceDescriptors = sync.OnceValue(func() int {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return 2 * int(min(limit.Cur/128, maxPipes))
})

// pipe is the kernel's buffer between two sockets.
type pipe struct {
	out, in int
	filled  int
	intake  *intake
	// push is pushTo, bound once, and err is its outcome.
	push func(fd uintptr) bool
	err  error
}

func newPipe() *pipe {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_NONBLOCK|unix.O_CLOEXEC) != nil {
		return nil
	}
	p := &pipe{out: ends[0], in: ends[1]}
	if _, err := unix.FcntlInt(uintptr(p.in), unix.F_SETPIPE_SZ, pipeBytes); err != nil {
		p.close()
		return nil
	}
	p.push, p.intake = p.pushTo, newIntake(p)
	return p
}

func (p *pipe) close() {
	_ = unix.Close(p.out)
	_ = unix.Close(p.in)
}

func (p *pipe) load(text []byte) (whole bool) {
	n, _ := unix.Write(p.in, text)
	p.filled = max(n, 0)
	return p.filled == len(text)
}

// drain empties the pipe, unless it fails.
func (p *pipe) drain(to syscall.RawConn) error {
	p.err = nil
	err := to.Write(p.push)
	return cmp.Or(err, p.err)
}

func (p *pipe) pushTo(fd uintptr) (done bool) {
	for p.filled > 0 {
		n, err := splice(p.out, int(fd), p.filled)
		switch p.filled -= n; {
		case err == nil:
		case errors.Is(err, unix.EAGAIN):
			return false
		default:
			p.err = &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("splice", err)}
			return true
		}
	}
	return true
}

func splice(from, to, most int) (int, error) {
	for {
		n, err := unix.Splice(from, nil, to, nil, most, unix.SPLICE_F_MOVE|unix.SPLICE_F_NONBLOCK)
		if !errors.Is(err, unix.EINTR) {
			return max(int(n), 0), err
		}
	}
}

// pipePool bounds the pipes of the process, and closes those that are not needed.
type pipePool struct {
	mu       sync.Mutex
	idle     []*pipe
	lent     int
	sweeping bool
}

var pipes pipePool

// get returns an empty pipe, or nil.
func (pool *pipePool) get() (p *pipe) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if top := len(pool.idle) - 1; top >= 0 {
		p, pool.idle = pool.idle[top], pool.idle[:top]
	} else if 2*pool.lent < SpliceDescriptors() {
		p = newPipe()
	}
	if p != nil {
		pool.lent++
	}
	return p
}

func (pool *pipePool) put(p *pipe) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.lent--; p.filled > 0 { // what is left belongs to one client
		p.close()
		return
	}
	if pool.idle = append(pool.idle, p); !pool.sweeping {
		pool.sweeping = true
		time.AfterFunc(keepPipes, pool.sweep)
	}
}

func (pool *pipePool) sweep() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, p := range pool.idle {
		p.close()
	}
	pool.idle, pool.sweeping = pool.idle[:0], false
}
