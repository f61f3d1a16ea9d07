package metrics

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"lintel.dev/lintel/pkg/internal/filter"
)

// collector exports all families. It describes none beforehand, since a registry
// would then refuse any later change of their labels.
type collector struct {
	env filter.Env
	// shape is nil while no settings ask for the families.
	shape atomic.Pointer[shape]
	// objects maps each Object to its *objectSeries.
	objects sync.Map
}

type collectorKey struct{}

func sharedCollector(env filter.Env) (*collector, error) {
	return filter.Shared(env, collectorKey{}, func() (*collector, error) {
		c := &collector{env: env}
		return c, env.Metrics().Register(c)
	})
}

func (c *collector) configure(e *Export) {
	if current := c.shape.Load(); current == nil || !reflect.DeepEqual(current.Export, e) {
		c.shape.Store(newShape(e))
	}
}

func (c *collector) track(object Object) *objectSeries {
	o := &objectSeries{object: object, owner: c, hosts: map[string]string{}}
	c.objects.Store(object, o)
	return o
}

// Describe implements prometheus.Collector.
func (*collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *collector) Collect(out chan<- prometheus.Metric) {
	current := c.shape.Load()
	if current == nil {
		return
	}
	r := reporter{current, out}
	r.build()
	r.connections(c.env.Connections())
	r.loads(c.env.Loads())
	r.process()
	for _, o := range c.objects.Range {
		o.(*objectSeries).collect(current, out)
	}
}

// Close silences the collector, which a registry cannot drop.
func (c *collector) Close() error {
	c.shape.Store(nil)
	return nil
}
