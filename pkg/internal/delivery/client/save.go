package client

import (
	"context"
	"time"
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
		err := c.options.Store.Save(c.Current().Resources)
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
