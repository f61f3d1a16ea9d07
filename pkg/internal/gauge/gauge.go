// Package gauge offers OpenCensus values that are read when they are exported.
// A view could not drop the series of an object that is gone.
package gauge

import (
	"context"
	"time"

	"go.opencensus.io/metric/metricdata"
	"go.opencensus.io/metric/metricproducer"
)

// Export offers what the producer reads until ctx ends. The producer must be comparable.
func Export(ctx context.Context, producer metricproducer.Producer) error {
	metricproducer.GlobalManager().AddProducer(producer)
	defer metricproducer.GlobalManager().DeleteProducer(producer)
	<-ctx.Done()
	return nil
}

// Gauge is one reading of a metric.
type Gauge struct{ *metricdata.Metric }

// New returns a gauge with no series.
func New(name, description string, labels ...string) Gauge {
	descriptor := metricdata.Descriptor{Name: name, Description: description, Unit: metricdata.UnitDimensionless, Type: metricdata.TypeGaugeInt64}
	for _, label := range labels {
		descriptor.LabelKeys = append(descriptor.LabelKeys, metricdata.LabelKey{Key: label})
	}
	return Gauge{&metricdata.Metric{Descriptor: descriptor}}
}

// Set adds a series.
func (g Gauge) Set(value int64, labels ...string) {
	series := &metricdata.TimeSeries{Points: []metricdata.Point{metricdata.NewInt64Point(time.Now(), value)}}
	for _, label := range labels {
		series.LabelValues = append(series.LabelValues, metricdata.NewLabelValue(label))
	}
	g.TimeSeries = append(g.TimeSeries, series)
}

// SetBool adds a series that is 1 or 0.
func (g Gauge) SetBool(holds bool, labels ...string) {
	if holds {
		g.Set(1, labels...)
	} else {
		g.Set(0, labels...)
	}
}
