// Package downstream speaks HTTP/1 and HTTP/2 with clients, and hands their
// requests on as exchanges.
package downstream

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headroom"
	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	// quietFor is how long a connection must have been idle to be closed by a
	// drain. A busier one is about to send a request, and is told in the answer.
	quietFor   = time.Second
	sweepEvery = 20 * time.Millisecond
)

// What a session is doing.
const (
	waiting int32 = iota
	reading
	writing
)

// Sessions knows the open connections of clients, to count and to drain them.
type Sessions struct {
	accepted, requests atomic.Int64
	// leaving makes every response the last of its connection.
	leaving atomic.Bool
	// furtherStreams are those beyond the first of each session.
	furtherStreams atomic.Int32
	memory         headroom.Memory

	mu   sync.Mutex
	open map[*Session]struct{}
}

// Session is one connection, or one client of a UDP port.
type Session struct {
	// ID is a serial number.
	ID uint64

	all    *Sessions
	socket io.Closer
	ctx    context.Context
	cancel context.CancelFunc

	state     atomic.Int32
	idleSince atomic.Int64
	streams   atomic.Int32
	// goAway, once set, asks a multiplexing client to leave.
	goAway atomic.Pointer[func()]
}

// Open begins a session, which waits for its first request.
func (s *Sessions) Open(socket io.Closer) *Session {
	session := &Session{ID: uint64(s.accepted.Add(1)), all: s, socket: socket}
	session.ctx, session.cancel = context.WithCancel(context.Background())
	session.wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[*Session]struct{}{}
	}
	s.open[session] = struct{}{}
	return session
}

// Context ends with the session.
func (s *Session) Context() context.Context { return s.ctx }

// Busy keeps a drain from closing the session before its time is up.
func (s *Session) Busy() { s.state.Store(writing) }

func (s *Session) wait() (since time.Duration) {
	since = silence.Now()
	s.idleSince.Store(int64(since))
	s.state.Store(waiting)
	return since
}

func (s *Session) cut() {
	s.cancel()
	_ = s.socket.Close()
}

// Close ends the session and closes its socket.
func (s *Session) Close() {
	s.cut()
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	delete(s.all.open, s)
}

// Count returns the present figures.
func (s *Sessions) Count() filter.Connections {
	var states [writing + 1]int64
	active := s.each(func(session *Session) { states[session.state.Load()]++ })
	return filter.Connections{
		Accepted: s.accepted.Load(), Requests: s.requests.Load(), Active: int64(active),
		Reading: states[reading], Writing: states[writing], Waiting: states[waiting],
	}
}

func (s *Sessions) each(visit func(*Session)) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for session := range s.open {
		visit(session)
	}
	return len(s.open)
}

// Leave has every later response tell its client to reconnect.
func (s *Sessions) Leave() { s.leaving.Store(true) }

// Drain waits for the sessions to end. Past the limit it cuts them, and returns
// how many those were.
func (s *Sessions) Drain(limit time.Duration) (cut int) {
	s.Leave()
	for deadline := silence.Now() + limit; silence.Now() < deadline; time.Sleep(sweepEvery) {
		if s.each((*Session).nudge) == 0 {
			return 0
		}
	}
	cut = s.each((*Session).cut)
	// Their handlers still have logs to write.
	for deadline := silence.Now() + quietFor; silence.Now() < deadline && s.each((*Session).cut) > 0; {
		time.Sleep(sweepEvery)
	}
	return cut
}

func (s *Session) nudge() {
	if goAway := s.goAway.Load(); goAway != nil {
		(*goAway)()
	} else if s.state.Load() == waiting && silence.Now()-time.Duration(s.idleSince.Load()) >= quietFor {
		s.cut()
	}
}
