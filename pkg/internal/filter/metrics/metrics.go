// Package metrics keeps the nginx_ingress_controller_* families that the proxy
// can know, under ingress-nginx's names and labels.
package metrics

import (
	"cmp"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config has one of its fields set.
type Config struct {
	// Export, on the settings, turns the families on and shapes them.
	Export *Export `json:"export,omitempty"`
	// Count, on a host, counts that host's requests.
	Count *Count `json:"count,omitempty"`
}

// Export shapes the families. When it changes, the request families start anew.
type Export struct {
	// Class is the value of controller_class.
	Class string `json:"class"`
	// PerHost adds the label host, and counts only the hosts in Count.Names
	// unless PerUndefinedHost is set too.
	PerHost          bool `json:"perHost,omitempty"`
	PerUndefinedHost bool `json:"perUndefinedHost,omitempty"`
	// StatusClasses labels a status as 2xx, 4xx and so on.
	StatusClasses bool `json:"statusClasses,omitempty"`
	// Exclude names request families to leave out, with or without their prefix.
	Exclude []string `json:"exclude,omitempty"`

	// Empty buckets are ingress-nginx's defaults.
	TimeBuckets   []float64 `json:"timeBuckets,omitempty"`
	LengthBuckets []float64 `json:"lengthBuckets,omitempty"`
	SizeBuckets   []float64 `json:"sizeBuckets,omitempty"`
	// BucketFactor, above 1, makes the histograms native ones as well, of at
	// most MaxBuckets.
	BucketFactor float64 `json:"bucketFactor,omitempty"`
	MaxBuckets   uint32  `json:"maxBuckets,omitempty"`
}

// Count says which requests of a host are counted.
type Count struct {
	// Names are the host's name and aliases.
	Names []string `json:"names,omitempty"`
	// Objects are those whose routes count. An object's series last as long as
	// some host lists it.
	Objects []Object `json:"objects,omitempty"`
}

// Object is the namespace and name in a route's origin.
type Object struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "metrics" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if env.DryRun() {
		return next, nil
	}
	all, err := sharedCollector(env)
	if err != nil {
		return nil, err
	}
	if c.Export != nil {
		all.configure(c.Export)
	}
	if c.Count == nil {
		return next, nil
	}
	h := &handler{all: all, names: c.Count.Names, objects: map[Object]*objectSeries{}, next: next}
	for _, object := range c.Count.Objects {
		if h.objects[object], err = filter.Shared(env, object, func() (*objectSeries, error) { return all.track(object), nil }); err != nil {
			return nil, err
		}
	}
	return h, nil
}

type handler struct {
	all     *collector
	names   []string
	objects map[Object]*objectSeries
	next    exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	x.OnFinish(h)
	h.next.Serve(x)
}

// Finish implements exchange.Finisher.
func (h *handler) Finish(x *exchange.Exchange) {
	object, shape := h.objects[Object{x.Route.Namespace, x.Route.Name}], h.all.shape.Load()
	// As in ingress-nginx, what was answered before routing is not counted, nor are the proxy's own paths.
	if object == nil || shape == nil || x.Route.Name == "" && x.Route.Path != "/" {
		return
	}
	key := labels{
		service: x.Route.Service, path: x.Route.Path, canary: x.Upstream.Alternative,
		method: methodLabel(x.Request.Method), status: x.Response.Status,
	}
	if shape.StatusClasses {
		key.status -= key.status % 100
	}
	if shape.PerHost {
		at := slices.IndexFunc(h.names, func(name string) bool { return name == string(x.Request.Host) })
		switch {
		case at >= 0:
			key.host = h.names[at]
		case shape.PerUndefinedHost:
			key.host = cmp.Or(object.undefinedHost(x.Request.Host), otherValue)
		default:
			return
		}
	}
	object.find(shape, key).record(x)
}
