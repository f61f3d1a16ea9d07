package server

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/serving"
)

// session is the state of one stream.
type session struct {
	// name is the proxy's pod, or its address if its token names none.
	name    string
	proxy   identity.Proxy
	opened  time.Time
	pending chan struct{}

	// The server's lock guards the rest.
	zone     string
	status   wire.Status
	progress *progress
	// At most one update is in flight: the proxy asks for the next when it has applied the last.
	want, answered uint64
	announced      wire.Announcement
	named, closed  bool
}

// wake lets the sender look for something to send.
func (s *session) wake() {
	select {
	case s.pending <- struct{}{}:
	default:
	}
}

func (s *session) ready() bool { return s.status.Ready() }

// hear applies a proxy's report, and returns the rejections that it brings.
// A session counts from its first report, since nothing is known of the proxy before.
func (s *Server) hear(session *session, report wire.Report) ([]model.Rejection, error) {
	s.mu.Lock()
	// Most reports bring only counts, which bear on no verdict.
	notable := report.Inventory || len(report.Holdings) > 0 || session.ready() != report.Status.Ready()
	rejections, err := s.applyReport(session, report)
	s.mu.Unlock()
	if notable {
		s.notify()
	}
	return rejections, err
}

func (s *Server) applyReport(session *session, report wire.Report) ([]model.Rejection, error) {
	if session.closed {
		return nil, status.Error(codes.Canceled, "the stream has ended")
	}
	group := s.group(session.proxy.Group)
	if report.Inventory || session.progress == nil {
		session.progress = newProgress(group.entries)
		group.sessions[session] = struct{}{}
		s.findAbsent(group)
	}
	group.ledger.Add(report.Traffic)
	progress := session.progress
	session.status, session.want = report.Status, report.Want
	session.wake()

	if arrived := progress.acknowledge(report.Holdings); session.ready() {
		group.recordServed(session, arrived)
	}

	rejected := diagnostics.Dump{Time: time.Now()}
	for _, holding := range report.Holdings {
		if rejections := progress.rejections(holding.Key); len(rejections) > 0 && holding.Hash != "" {
			rejected.Rejections = append(rejected.Rejections, rejections...)
			rejected.Resources = append(rejected.Resources, progress.desired[holding.Key])
		}
	}
	if len(rejected.Rejections) > 0 {
		s.lastRejected = rejected
	}
	return rejected.Rejections, nil
}

// recordServed times the oldest of the changes for which this proxy was the last of the ready ones.
func (g *group) recordServed(last *session, arrived map[model.Key]time.Time) {
	for other := range g.sessions {
		if other != last && other.ready() {
			maps.DeleteFunc(arrived, func(key model.Key, seen time.Time) bool {
				l, lagging := other.progress.behind[key]
				return lagging && !l.oldest.After(seen)
			})
		}
	}
	if len(arrived) > 0 {
		serving.RecordServed(slices.MinFunc(slices.Collect(maps.Values(arrived)), time.Time.Compare))
	}
}

// next returns what there is to send now. Either part may be nil.
func (s *Server) next(session *session) (*wire.Announcement, *wire.Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var announcement *wire.Announcement
	if current := (wire.Announcement{Replica: s.replica, Runtime: s.runtime, Zone: session.zone}); current != session.announced {
		session.announced, announcement = current, &current
	}
	if !s.replica.Synced || session.want == 0 || session.want == session.answered {
		return announcement, nil
	}
	delta := session.progress.catchUp(session.status.Configured)
	if delta.Empty() {
		return announcement, nil
	}
	session.answered = session.want
	return announcement, &wire.Update{ID: session.want, Delta: delta}
}

// surplus returns the bytes that a session has reported, since its inventory, of rejections and of what it should not hold.
func (s *Server) surplus(session *session) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return session.progress.surplus
}

func (s *Server) forget(session *session) {
	defer s.notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	session.closed = true
	if group := s.groups[session.proxy.Group]; group != nil {
		delete(group.sessions, session)
		s.findAbsent(group)
		s.prune(group)
	}
}
