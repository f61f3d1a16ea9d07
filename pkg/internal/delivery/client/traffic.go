package client

import (
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/tally"
)

// takeTraffic returns counts that a replica has not been told. Every replica is told all, since any may lead next.
func (c *Client) takeTraffic(to *link) tally.ByHost {
	drained := c.options.DataPlane.Traffic().Drain()
	c.mu.Lock()
	defer c.mu.Unlock()
	for l := range c.links {
		l.traffic.Add(drained)
	}
	if len(to.traffic) == 0 {
		return nil
	}
	taken := tally.ByHost{}
	for name, counts := range to.traffic {
		if len(taken) == wire.MaxTrafficNames {
			break
		}
		taken[name] = counts
		delete(to.traffic, name)
	}
	return taken
}
