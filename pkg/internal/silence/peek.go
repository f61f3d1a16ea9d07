package silence

import "sync"

// State is what a socket shows without being read.
type State int

// The states of a socket.
const (
	Quiet State = iota
	Readable
	Closed
)

// peeker is pooled, since a closure and its result would be allocated for each look.
type peeker struct {
	look  func(fd uintptr)
	state State
}

var peekers = sync.Pool{New: func() any {
	p := new(peeker)
	p.look = func(fd uintptr) { p.state = peek(fd) }
	return p
}}

// Peek looks at the socket without waiting or consuming anything. Any goroutine may call it.
func (c *Conn) Peek() State {
	raw := c.rawConn()
	if raw == nil {
		return Quiet
	}
	p, _ := peekers.Get().(*peeker)
	defer peekers.Put(p)
	if raw.Control(p.look) != nil {
		return Closed
	}
	return p.state
}
