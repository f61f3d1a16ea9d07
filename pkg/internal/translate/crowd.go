package translate

import (
	"cmp"

	"lintel.dev/lintel/pkg/internal/model"
)

const defaultCrowd = 32

// Crowded reports whether a host with so many routes should have a unit for each. A change
// then builds only the routes that it touches, for the memory of keeping them all.
func (c *Context) Crowded(routes int) bool { return routes >= cmp.Or(c.Options().Crowd, defaultCrowd) }

// Text encodes a route for PublishHost.
func (c *Context) Text(route *model.Route) model.RouteText {
	if c.engine.surveys {
		return ""
	}
	return route.Text()
}

// PublishHost is Publish for a host whose routes are given apart.
func (c *Context) PublishHost(host *model.Host, routes []model.RouteText) {
	if !c.engine.surveys {
		c.out.entries = append(c.out.entries, published{Entry: model.EncodeHost(host, routes)})
	}
}
