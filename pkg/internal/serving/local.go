package serving

import (
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Local is the one proxy of this process. It serves a delta as soon as it has applied it.
type Local struct {
	receiver model.Receiver
	node     string

	mu         sync.Mutex
	configured bool
	rejections map[model.Key][]model.Rejection
	listeners  []func()
}

var _ Proxies = (*Local)(nil)

// NewLocal wraps a proxy. node is the Node that this process runs on, or empty.
func NewLocal(receiver model.Receiver, node string) *Local {
	return &Local{receiver: receiver, node: node, rejections: map[model.Key][]model.Rejection{}}
}

// Deliver implements Proxies.
func (l *Local) Deliver(delta model.Delta, changed time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delta.Snapshot {
		clear(l.rejections)
	}
	for _, entry := range delta.Put {
		delete(l.rejections, entry.Key)
	}
	for _, key := range delta.Delete {
		delete(l.rejections, key)
	}
	for _, rejection := range l.receiver.Apply(delta) {
		l.rejections[rejection.Key] = append(l.rejections[rejection.Key], rejection)
	}
	if l.configured {
		RecordServed(changed)
	}
	l.configured = true
	for _, listener := range l.listeners {
		listener()
	}
}

// Verdict implements Proxies.
func (l *Local) Verdict(key model.Key) Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Verdict{Served: l.configured, Rejections: l.rejections[key]}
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
