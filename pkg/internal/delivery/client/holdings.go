package client

import (
	"slices"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/model"
)

// These keep the report of one resource within a frame.
const (
	maxRejections  = 128
	maxReasonBytes = 1024
)

// holdings is the proxy's account of what it was given, and of what became of it.
type holdings struct {
	// byKey has the version last given of each resource.
	byKey map[model.Key]packed
	// stillServed has the last good version of each resource whose newest one could not be read.
	stillServed  map[model.Key]packed
	rejections   map[model.Key][]model.Rejection
	changed      time.Time
	lastRejected diagnostics.Dump
}

var _ diagnostics.Source = (*Client)(nil)

func newHoldings() holdings {
	return holdings{byKey: map[model.Key]packed{}, stillServed: map[model.Key]packed{}}
}

// apply records a delta and the rejections that stand after it. It returns the keys that replicas must hear about.
func (h *holdings) apply(delta model.Delta, standing []model.Rejection) (changed []model.Key) {
	h.changed = time.Now()
	before := h.rejections
	h.rejections = groupRejections(standing)

	for _, key := range h.deletedBy(delta) {
		delete(h.byKey, key)
		delete(h.stillServed, key)
		changed = append(changed, key)
	}
	var scratch []byte
	for _, entry := range delta.Put {
		if h.byKey[entry.Key].hash != entry.Hash {
			var next packed
			next, scratch = pack(entry, scratch)
			h.put(entry, next)
		}
		changed = append(changed, entry.Key)
	}

	for key := range before {
		if h.rejections[key] == nil {
			changed = append(changed, key)
		}
	}
	rejected := diagnostics.Dump{Time: h.changed}
	for key, rejections := range h.rejections {
		if !slices.Equal(rejections, before[key]) {
			changed = append(changed, key)
			rejected.Rejections = append(rejected.Rejections, rejections...)
			rejected.Resources = append(rejected.Resources, h.byKey[key].unpack(key, nil))
		}
	}
	if len(rejected.Rejections) > 0 {
		h.lastRejected = rejected
	}
	return changed
}

func (h *holdings) deletedBy(delta model.Delta) []model.Key {
	if !delta.Snapshot {
		return delta.Delete
	}
	kept := make(map[model.Key]bool, len(delta.Put))
	for _, entry := range delta.Put {
		kept[entry.Key] = true
	}
	var deleted []model.Key
	for key := range h.byKey {
		if !kept[key] {
			deleted = append(deleted, key)
		}
	}
	return deleted
}

func (h *holdings) put(entry model.Entry, next packed) {
	served := h.served(entry.Key)
	h.byKey[entry.Key] = next
	delete(h.stillServed, entry.Key)
	// A resource that is rejected in part is served as given, with some routes closed. To go
	// back to its last version after a restart would open them without their new protection.
	if h.rejections[entry.Key] != nil && served.hash != "" {
		if _, err := entry.Decode(); err != nil {
			h.stillServed[entry.Key] = served
		}
	}
}

// served returns the version of a resource that is in effect.
func (h *holdings) served(key model.Key) packed {
	if entry, found := h.stillServed[key]; found {
		return entry
	}
	return h.byKey[key]
}

func (h *holdings) holding(key model.Key) wire.Holding {
	return wire.Holding{Key: key, Hash: h.byKey[key].hash, Rejections: h.rejections[key]}
}

func groupRejections(rejections []model.Rejection) map[model.Key][]model.Rejection {
	grouped := map[model.Key][]model.Rejection{}
	for _, rejection := range rejections {
		if len(grouped[rejection.Key]) < maxRejections {
			rejection.Reason, rejection.Origin.Path = clip(rejection.Reason), clip(rejection.Origin.Path)
			grouped[rejection.Key] = append(grouped[rejection.Key], rejection)
		}
	}
	return grouped
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxReasonBytes)], "") }

// Current implements diagnostics.Source.
func (c *Client) Current() diagnostics.Dump {
	c.mu.Lock()
	defer c.mu.Unlock()
	dump := diagnostics.Dump{Time: c.held.changed, Resources: make([]model.Entry, 0, len(c.held.byKey))}
	for key := range c.held.byKey {
		dump.Resources = append(dump.Resources, c.held.served(key).unpack(key, nil))
	}
	for _, rejections := range c.held.rejections {
		dump.Rejections = append(dump.Rejections, rejections...)
	}
	return dump
}

// LastRejected implements diagnostics.Source.
func (c *Client) LastRejected() diagnostics.Dump {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.held.lastRejected
}
