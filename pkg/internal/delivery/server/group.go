package server

import (
	"errors"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/tally"
)

// A Gateway's proxies run in a tenant's namespace, so whoever owns it can speak for them.
// These bound what such a group can make the controller remember.
const (
	maxGatewayStreams = 4 * provision.MaxReplicas
	gatewayBudget     = 4 << 20
	ingressBudget     = 256 << 20
	// budgetPerResource lets a proxy of any size report all that it should hold.
	budgetPerResource = 512
)

var errNotSynced = errors.New("this replica does not know the cluster's Gateways yet")

type entries map[model.Key]model.Entry

// group is the proxies that serve one part of the model. A session reaches no entry but through its group.
type group struct {
	name string
	// account is zero for the Ingress proxies.
	account  identity.Account
	entries  entries
	sessions map[*session]struct{}
	// absent has the pods that get traffic and have no session.
	absent []string
	ledger *tally.Ledger
}

// set stores an entry, or deletes it if it has no hash.
func (g *group) set(entry model.Entry, seen time.Time) {
	old := g.entries[entry.Key].Hash
	switch entry.Hash {
	case old:
		return
	case "":
		delete(g.entries, entry.Key)
	default:
		g.entries[entry.Key] = entry
	}
	g.markChanged(entry.Key, seen)
	for session := range g.sessions {
		session.progress.retarget(entry.Key, old, seen)
		session.wake()
	}
}

// group returns one by name, and makes it if need be.
func (s *Server) group(name string) *group {
	if g := s.groups[name]; g != nil {
		return g
	}
	g := &group{name: name, entries: entries{}, sessions: map[*session]struct{}{}, ledger: newLedger(name)}
	s.groups[name] = g
	if name != "" {
		gateway := provision.GatewayOf(name)
		g.account = identity.Account{Namespace: gateway.Namespace, Name: provision.Name(gateway.Name)}
		s.gateways[g.account] = g
	}
	s.findAbsent(g)
	return g
}

// prune forgets the group of a Gateway that is gone.
func (s *Server) prune(g *group) {
	if g.name != "" && len(g.entries) == 0 && len(g.sessions) == 0 {
		delete(s.groups, g.name)
		delete(s.gateways, g.account)
	}
}

// findAbsent must follow every change of a group's sessions or expected pods.
func (s *Server) findAbsent(g *group) {
	connected := make(map[string]bool, len(g.sessions))
	for session := range g.sessions {
		connected[session.name] = true
	}
	g.absent = slices.DeleteFunc(slices.Clone(s.expected[g.account]), func(pod string) bool { return connected[pod] })
}

// gatewayOf returns the group of the Gateway whose ServiceAccount this is.
func (s *Server) gatewayOf(account identity.Account) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.gateways[account]; g != nil && len(g.entries) > 0 {
		return g.name, nil
	}
	if !s.replica.Synced {
		return "", errNotSynced
	}
	return "", identity.ErrNotAProxy
}

// budget returns how many bytes a session may report at once, and how many in all of what it should not hold.
func (s *Server) budget(session *session) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	budget := gatewayBudget
	if session.proxy.Group == "" {
		budget = ingressBudget
	}
	if g := s.groups[session.proxy.Group]; g != nil {
		budget += budgetPerResource * len(g.entries)
	}
	return budget
}

// admit counts a stream of a Gateway's proxy until release is called, unless there are too many.
func (s *Server) admit(group string) (release func(), admitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if group != "" && s.streams[group] >= maxGatewayStreams {
		return nil, false
	}
	s.streams[group]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.streams[group]--; s.streams[group] == 0 {
			delete(s.streams, group)
		}
	}, true
}
