package telemetry

import (
	"context"
	"sync"

	census "go.opencensus.io/metric/metricdata"
	"go.opencensus.io/metric/metricproducer"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// censusProducer hands all that is recorded with OpenCensus to an OpenTelemetry reader.
type censusProducer struct{}

// censusMu serialises reads, which OpenCensus's runtime producer needs.
var censusMu sync.Mutex

func (censusProducer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	censusMu.Lock()
	defer censusMu.Unlock()

	scope := metricdata.ScopeMetrics{Scope: instrumentation.Scope{Name: "go.opencensus.io"}}
	for _, producer := range metricproducer.GlobalManager().GetAll() {
		for _, metric := range producer.Read() {
			converted := metricdata.Metrics{Name: metric.Descriptor.Name, Description: metric.Descriptor.Description, Data: aggregation(metric)}
			// To OpenTelemetry a unit of 1 is a ratio, and Prometheus would name it so.
			if unit := metric.Descriptor.Unit; unit != census.UnitDimensionless {
				converted.Unit = string(unit)
			}
			if converted.Data != nil {
				scope.Metrics = append(scope.Metrics, converted)
			}
		}
	}
	return []metricdata.ScopeMetrics{scope}, nil
}

// aggregation returns nil for summaries and gauge distributions, which no view or registry of OpenCensus makes.
func aggregation(metric *census.Metric) metricdata.Aggregation {
	const cumulative = metricdata.CumulativeTemporality
	switch metric.Descriptor.Type {
	case census.TypeGaugeInt64:
		return metricdata.Gauge[int64]{DataPoints: numbers[int64](metric)}
	case census.TypeGaugeFloat64:
		return metricdata.Gauge[float64]{DataPoints: numbers[float64](metric)}
	case census.TypeCumulativeInt64:
		return metricdata.Sum[int64]{DataPoints: numbers[int64](metric), Temporality: cumulative, IsMonotonic: true}
	case census.TypeCumulativeFloat64:
		return metricdata.Sum[float64]{DataPoints: numbers[float64](metric), Temporality: cumulative, IsMonotonic: true}
	case census.TypeCumulativeDistribution:
		return metricdata.Histogram[float64]{DataPoints: histograms(metric), Temporality: cumulative}
	default:
		return nil
	}
}

func numbers[N int64 | float64](metric *census.Metric) []metricdata.DataPoint[N] {
	var points []metricdata.DataPoint[N]
	for _, series := range metric.TimeSeries {
		for _, point := range series.Points {
			points = append(points, metricdata.DataPoint[N]{
				Attributes: attributes(metric, series), StartTime: series.StartTime, Time: point.Time, Value: point.Value.(N),
			})
		}
	}
	return points
}

func histograms(metric *census.Metric) []metricdata.HistogramDataPoint[float64] {
	var points []metricdata.HistogramDataPoint[float64]
	for _, series := range metric.TimeSeries {
		for _, point := range series.Points {
			distribution := point.Value.(*census.Distribution)
			counts := make([]uint64, len(distribution.Buckets))
			for i, bucket := range distribution.Buckets {
				counts[i] = uint64(bucket.Count)
			}
			points = append(points, metricdata.HistogramDataPoint[float64]{
				Attributes: attributes(metric, series), StartTime: series.StartTime, Time: point.Time,
				Count: uint64(distribution.Count), Sum: distribution.Sum, Bounds: distribution.BucketOptions.Bounds, BucketCounts: counts,
			})
		}
	}
	return points
}

// attributes keeps absent labels, as empty ones: Prometheus wants the same labels on every series of a family.
func attributes(metric *census.Metric, series *census.TimeSeries) attribute.Set {
	pairs := make([]attribute.KeyValue, len(series.LabelValues))
	for i, label := range series.LabelValues {
		pairs[i] = attribute.String(metric.Descriptor.LabelKeys[i].Key, label.Value)
	}
	return attribute.NewSet(pairs...)
}
