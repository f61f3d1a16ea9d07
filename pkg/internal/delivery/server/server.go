// Package server is the controller's side of the delivery stream. It holds what
// the proxies should serve, and knows how far each of them is from it.
package server

import (
	"maps"
	"slices"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/version"
)

// Server is safe for concurrent use. No method waits for a proxy.
type Server struct {
	findings overview.Findings

	mu           sync.Mutex
	replica      wire.Replica
	runtime      wire.Runtime
	groups       map[string]*group
	changed      time.Time
	lastRejected diagnostics.Dump
	// gateways has the groups of Gateways, by the ServiceAccount of their proxies.
	gateways map[identity.Account]*group
	// expected has the pods that the cluster sends traffic to, by the account of their group.
	expected map[identity.Account][]string
	// streams counts those of each group, also before their first report.
	streams   map[string]int
	observers []func()
}

var (
	_ model.Receiver     = (*Server)(nil)
	_ serving.Proxies    = (*Server)(nil)
	_ diagnostics.Source = (*Server)(nil)
)

// New returns the server of the replica with this name. It sends no configuration until it is given a snapshot.
func New(name string) *Server {
	return &Server{
		replica:  wire.Replica{Name: name, Build: wire.Build{Version: version.String(), Encoding: model.Version}},
		streams:  map[string]int{},
		groups:   map[string]*group{},
		gateways: map[identity.Account]*group{},
		expected: map[identity.Account][]string{},
	}
}

// Apply implements model.Receiver. Proxies answer later, so their rejections are in Verdict and not here.
func (s *Server) Apply(delta model.Delta) []model.Rejection {
	s.Deliver(delta, time.Now())
	return nil
}

// Deliver is Apply for a change that was first seen at the given time.
func (s *Server) Deliver(delta model.Delta, seen time.Time) {
	defer s.notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed = time.Now()
	// What a replica finds when it starts is not a change that somebody waits for.
	if !s.replica.Synced {
		seen = time.Time{}
	}
	for _, key := range delta.Delete {
		s.set(model.Entry{Key: key}, seen)
	}
	if delta.Snapshot {
		s.deleteAllBut(delta.Put, seen)
		s.replica.Synced = true
		s.wakeAll()
	}
	for _, entry := range delta.Put {
		s.set(entry, seen)
	}
}

func (s *Server) deleteAllBut(kept []model.Entry, seen time.Time) {
	keep := make(map[model.Key]bool, len(kept))
	for _, entry := range kept {
		keep[entry.Key] = true
	}
	for _, group := range s.groups {
		for key := range group.entries {
			if !keep[key] {
				s.set(model.Entry{Key: key}, seen)
			}
		}
	}
}

// set stores an entry, or deletes it if it has no hash.
func (s *Server) set(entry model.Entry, seen time.Time) {
	group := s.group(entry.Key.Group)
	group.set(entry, seen)
	s.prune(group)
}

// SetLeader tells proxies whether this replica leads. They prefer the leader as their source.
func (s *Server) SetLeader(leader bool) { s.update(func() { s.replica.Leader = leader }) }

// SetRuntime changes the process settings that proxies are told.
func (s *Server) SetRuntime(change func(*wire.Runtime)) { s.update(func() { change(&s.runtime) }) }

// Expect names the pods of a group that get traffic. While one of them has no stream here, nothing of the group
// counts as served. The group is that of a Gateway's ServiceAccount, or the Ingress proxies for the zero account.
func (s *Server) Expect(account identity.Account, pods []string) {
	defer s.notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expected[account] = pods; len(pods) == 0 {
		delete(s.expected, account)
	}
	if account == (identity.Account{}) {
		s.findAbsent(s.group(""))
	} else if group := s.gateways[account]; group != nil {
		s.findAbsent(group)
	}
}

// Notify registers a function to call when a verdict or a proxy's state may have changed. It must not block.
func (s *Server) Notify(observer func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observers = append(s.observers, observer)
}

// update changes what is announced.
func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.wakeAll()
}

func (s *Server) wakeAll() {
	for session := range s.sessions {
		session.wake()
	}
}

// sessions yields those of every group.
func (s *Server) sessions(yield func(*session) bool) {
	for _, group := range s.groups {
		for session := range group.sessions {
			if !yield(session) {
				return
			}
		}
	}
}

func (s *Server) notify() {
	s.mu.Lock()
	observers := s.observers
	s.mu.Unlock()
	for _, observer := range observers {
		observer()
	}
}

// Current implements diagnostics.Source.
func (s *Server) Current() diagnostics.Dump {
	s.mu.Lock()
	defer s.mu.Unlock()
	dump := diagnostics.Dump{Time: s.changed, Rejections: s.standingRejections()}
	for _, group := range s.groups {
		dump.Resources = slices.AppendSeq(dump.Resources, maps.Values(group.entries))
	}
	return dump
}

// LastRejected implements diagnostics.Source.
func (s *Server) LastRejected() diagnostics.Dump {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastRejected
}
