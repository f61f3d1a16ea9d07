package server

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/serving"
)

// Verdict implements serving.Proxies. Only the proxies of the resource's group count.
func (s *Server) Verdict(key model.Key) serving.Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	group := s.groups[key.Group]
	if group == nil {
		return serving.Verdict{}
	}
	var rejections []model.Rejection
	ready, holding := 0, 0
	for session := range group.sessions {
		// A rejection may be the very reason why a proxy is not ready.
		for _, rejection := range session.progress.rejections(key) {
			if !slices.Contains(rejections, rejection) {
				rejections = append(rejections, rejection)
			}
		}
		if session.ready() {
			ready++
			if session.progress.holds(key) {
				holding++
			}
		}
	}
	slices.SortFunc(rejections, compareRejections)
	return serving.Verdict{Served: s.replica.Synced && ready > 0 && holding == ready && len(group.absent) == 0, Rejections: rejections}
}

// Nodes returns the nodes of the ready Ingress proxies, sorted.
func (s *Server) Nodes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var nodes []string
	for session := range s.group("").sessions {
		if session.ready() && session.proxy.Node != "" {
			nodes = append(nodes, session.proxy.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// rejections returns what any proxy rejects of the present configuration.
func (s *Server) rejections() []model.Rejection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.standingRejections()
}

func (s *Server) standingRejections() []model.Rejection {
	distinct := map[model.Rejection]bool{}
	for session := range s.sessions {
		for key := range session.progress.rejected {
			for _, rejection := range session.progress.rejections(key) {
				distinct[rejection] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(distinct), compareRejections)
}

func compareRejections(a, b model.Rejection) int {
	return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.Origin.Field, b.Origin.Field), cmp.Compare(a.Reason, b.Reason))
}

// SetFindings implements serving.Proxies.
func (s *Server) SetFindings(object finding.Object, findings []finding.Finding) {
	s.findings.Set(object, findings)
}

// Overview returns the state of the installation as this replica sees it, or nil until the replica is synced.
func (s *Server) Overview() *overview.Overview {
	s.mu.Lock()
	synced := s.replica.Synced
	s.mu.Unlock()
	if !synced {
		return nil
	}
	built := overview.Build(s.controllers(), s.proxies(), &s.findings)
	built.Traffic = overview.ListTraffic(s.traffic(), time.Now())
	return built
}

// proxies returns the connected proxies, and those that get traffic without being connected, by name.
func (s *Server) proxies() []overview.Proxy {
	s.mu.Lock()
	defer s.mu.Unlock()
	var proxies []overview.Proxy
	for _, group := range s.groups {
		// A restarted proxy has two streams until the dead one times out.
		newest := map[string]*session{}
		for session := range group.sessions {
			if other := newest[session.name]; other == nil || session.opened.After(other.opened) {
				newest[session.name] = session
			}
		}
		for _, session := range newest {
			proxies = append(proxies, session.describe())
		}
		for _, pod := range group.absent {
			proxies = append(proxies, overview.Proxy{Name: pod, Group: group.name, State: overview.Disconnected})
		}
	}
	slices.SortFunc(proxies, func(a, b overview.Proxy) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	return proxies
}

func (s *session) describe() overview.Proxy {
	proxy := overview.Proxy{
		Name:         s.name,
		Group:        s.proxy.Group,
		Node:         s.proxy.Node,
		Version:      s.status.Build.Version,
		State:        overview.InSync,
		Reason:       s.status.Unready,
		Source:       s.status.Source,
		Pending:      len(s.progress.behind),
		Rejected:     len(s.progress.rejected),
		Requests:     s.status.Requests,
		ServerErrors: s.status.ServerErrors,
	}
	switch {
	case !s.ready():
		proxy.State = overview.Unready
	case proxy.Pending > 0:
		proxy.State = overview.Behind
	}
	return proxy
}

// controllers returns this replica, and the others that any Ingress proxy is connected to, by name.
// A Gateway's proxy is not believed, since a tenant can speak for it.
func (s *Server) controllers() []overview.Controller {
	s.mu.Lock()
	defer s.mu.Unlock()
	replicas := map[string]wire.Replica{}
	for session := range s.group("").sessions {
		for _, replica := range session.status.Replicas {
			// A proxy may not have heard yet that this one stepped down.
			replica.Leader = replica.Leader && !s.replica.Leader
			replica.Synced = replica.Synced || replicas[replica.Name].Synced
			replicas[replica.Name] = replica
		}
	}
	replicas[s.replica.Name] = s.replica

	var controllers []overview.Controller
	for _, name := range slices.Sorted(maps.Keys(replicas)) {
		replica := replicas[name]
		controllers = append(controllers, overview.Controller{Name: name, Version: replica.Build.Version, Leader: replica.Leader, Synced: replica.Synced})
	}
	return controllers
}
