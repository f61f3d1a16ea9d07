package downstream

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/headroom"
	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	// spareDescriptors are kept from clients, for listeners, probes, logs and the controllers.
	spareDescriptors = 64
	// fewSessions and fewStreams are let in however short memory is, since it is then not they that fill it.
	fewSessions = 1024
	fewStreams  = 256
	// shedShare is the part of the sessions that is closed at a time to make room.
	shedShare = 16
)

var errNoRoom = errors.New("the proxy is short of memory or descriptors, and takes one stream of a connection at a time")

var clientDescriptors = sync.OnceValue(func() int {
	limit := headroom.Descriptors()
	return max(limit-spareDescriptors-silence.SpliceDescriptors(), limit/2)
})

// MakeRoom reports whether another connection may be accepted. If not, it closes those that have
// gone longest without a whole request, and the caller asks again after a pause.
func (s *Sessions) MakeRoom() bool {
	s.mu.Lock()
	open := len(s.open)
	s.mu.Unlock()
	// A session needs a descriptor for its backend too, and so does each of its further streams.
	if 2*open+int(s.furtherStreams.Load()) < clientDescriptors() && (open < fewSessions || !s.memory.Short()) {
		return true
	}
	s.shed(open/shedShare + 1)
	return false
}

func (s *Sessions) shed(most int) {
	type idler struct {
		*Session
		since time.Duration
	}
	var idlers []idler
	latest := silence.Now() - quietFor
	s.each(func(session *Session) {
		if since := time.Duration(session.idleSince.Load()); session.state.Load() != writing && since <= latest {
			idlers = append(idlers, idler{session, since})
		}
	})
	slices.SortFunc(idlers, func(a, b idler) int { return cmp.Compare(a.since, b.since) })
	for _, one := range idlers[:min(most, len(idlers))] {
		if one.state.Load() != writing {
			one.cut()
		}
	}
}

// openStream reports whether there is room for a stream, which is to be closed either way. One to
// a connection always has, so that a few clients with many streams cannot shut out the others.
func (s *Session) openStream() bool {
	if s.streams.Add(1) == 1 {
		return true
	}
	further := int(s.all.furtherStreams.Add(1))
	return further <= clientDescriptors()/2 && (further <= fewStreams || !s.all.memory.Short())
}

func (s *Session) closeStream() {
	if s.streams.Add(-1) > 0 {
		s.all.furtherStreams.Add(-1)
	}
}
