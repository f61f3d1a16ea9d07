package server

import (
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
)

// These bound the names in a group's ledger. A tenant can speak for a Gateway's proxies.
const (
	ingressNames = 32 << 10
	gatewayNames = 256
)

func newLedger(group string) *tally.Ledger {
	if group == "" {
		return tally.NewLedger(group, ingressNames)
	}
	return tally.NewLedger(group, gatewayNames)
}

// markChanged keeps a changed host among those whose counts are published.
func (g *group) markChanged(key model.Key, seen time.Time) {
	if key.Kind == model.KindHost && !seen.IsZero() {
		// A host such as "any *.example.com" answers to the last word of its name.
		g.ledger.MarkChanged(key.Name[strings.LastIndexByte(key.Name, ' ')+1:], seen)
	}
}

func (s *Server) traffic() []tally.Total {
	s.mu.Lock()
	defer s.mu.Unlock()
	var totals []tally.Total
	for _, group := range s.groups {
		totals = append(totals, group.ledger.Totals()...)
	}
	return totals
}

// RestoreTraffic continues from the totals that the last leader published.
func (s *Server) RestoreTraffic(totals []tally.Total) {
	s.update(func() {
		for _, group := range s.groups {
			group.ledger.Restore(totals)
		}
		for session := range s.sessions {
			session.named = false
		}
	})
}

// namesToCount tells a proxy once which names have had traffic. One that has just started would not know those that lost their hosts.
func (s *Server) namesToCount(session *session) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	group := s.groups[session.proxy.Group]
	if session.named || group == nil {
		return nil
	}
	session.named = true
	return group.ledger.Names()
}
