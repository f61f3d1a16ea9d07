package client

import (
	"context"
	"iter"
	"maps"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
)

const (
	// After a save the disk rests for restFactor times as long as the save took, and at least for minRest.
	// A large configuration that changes all the time thus takes a fixed share of a core.
	restFactor = 20
	minRest    = time.Second
	maxRest    = 30 * time.Second
)

// keepSaved writes changes to disk, apart from their application, until ctx ends.
func (c *Client) keepSaved(ctx context.Context) {
	for failing := false; ; {
		select {
		case <-c.unsaved:
		case <-ctx.Done():
			if len(c.unsaved) == 0 {
				return
			}
			<-c.unsaved
		}

		start := time.Now()
		err := c.options.Store.Save(c.inEffect())
		c.metrics.saved(err)
		if err != nil && !failing {
			c.options.Logger.Errorw("Cannot save the configuration; serving goes on", "error", err)
		}
		if failing = err != nil; failing && ctx.Err() == nil {
			signal(c.unsaved)
		}

		select {
		case <-time.After(min(max(minRest, restFactor*time.Since(start)), maxRest)):
		case <-ctx.Done():
		}
	}
}

// inEffect yields the configuration of this moment. Each body lasts only until the next.
func (c *Client) inEffect() iter.Seq[model.Entry] {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := maps.Clone(c.held.byKey)
	maps.Copy(all, c.held.stillServed)
	return func(yield func(model.Entry) bool) {
		var entry model.Entry
		for key, held := range all {
			if entry = held.unpack(key, entry.Body); !yield(entry) {
				return
			}
		}
	}
}
