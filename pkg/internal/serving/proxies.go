// Package serving is the seam between a reconciler and the proxies that serve its model,
// be they one in the same process or many at the end of a stream.
package serving

import (
	"context"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Proxies takes the model and says how it is served. Its methods are safe for concurrent use.
type Proxies interface {
	// Deliver hands over a delta, whose oldest cause was seen at the time given.
	// The first one is a snapshot of a whole configuration.
	Deliver(delta model.Delta, changed time.Time)
	// Verdict says what became of a resource, in the version last delivered.
	Verdict(model.Key) Verdict
	// Notify registers a function to be called when a verdict or the set of ready proxies may have changed.
	// The function does not block, and does not call back.
	Notify(func())
	// Nodes names the nodes of the ready proxies.
	Nodes() []string
	// SetFindings replaces what `lintel status` shows for an object. None removes it.
	SetFindings(finding.Object, []finding.Finding)
}

// Verdict is the proxies' answer for one resource.
type Verdict struct {
	// Served means that there is a ready proxy, and that every ready proxy has the resource.
	Served bool
	// Rejections are what some proxy could not serve of it. One with an Origin concerns that object alone.
	Rejections []model.Rejection
}

type proxiesKey struct{}

// With returns a context from which constructors get the proxies.
func With(ctx context.Context, proxies Proxies) context.Context {
	return context.WithValue(ctx, proxiesKey{}, proxies)
}

// From returns the proxies that With stored, or nil.
func From(ctx context.Context) Proxies {
	proxies, _ := ctx.Value(proxiesKey{}).(Proxies)
	return proxies
}
