package serving

import (
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Proxy is a proxy in this process.
type Proxy interface {
	model.Receiver
	// Ready returns nil while it has a whole configuration and takes traffic.
	Ready() error
	// Rejections returns all that stand now.
	Rejections() []model.Rejection
}

// Local is the one proxy of this process. It serves a delta as soon as it has applied it.
type Local struct {
	proxy Proxy
	node  string

	mu         sync.Mutex
	rejections map[model.Key][]model.Rejection
	listeners  []func()
}

var _ Proxies = (*Local)(nil)

// NewLocal wraps a proxy. node is the Node that this process runs on, or empty.
func NewLocal(proxy Proxy, node string) *Local {
	return &Local{proxy: proxy, node: node, rejections: map[model.Key][]model.Rejection{}}
}

// Deliver implements Proxies.
func (l *Local) Deliver(delta model.Delta, changed time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.proxy.Apply(delta)
	if !delta.Snapshot {
		RecordServed(changed)
	}
	// All are read again, since a change to one resource may mend or break another.
	clear(l.rejections)
	for _, rejection := range l.proxy.Rejections() {
		l.rejections[rejection.Key] = append(l.rejections[rejection.Key], rejection)
	}
	for _, listener := range l.listeners {
		listener()
	}
}

// Verdict implements Proxies.
func (l *Local) Verdict(key model.Key) Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Verdict{Served: l.proxy.Ready() == nil, Rejections: l.rejections[key]}
}

// Notify implements Proxies.
func (l *Local) Notify(listener func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listeners = append(l.listeners, listener)
}

// Nodes implements Proxies.
func (l *Local) Nodes() []string {
	if l.node == "" {
		return nil
	}
	return []string{l.node}
}

// SetFindings implements Proxies. One process publishes no state: its findings are in its log and in events.
func (*Local) SetFindings(finding.Object, []finding.Finding) {}
