package server

import (
	"context"
	"errors"

	"go.opencensus.io/metric"
	"go.opencensus.io/metric/metricdata"
	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/serving"
)

var (
	reasonKey = tag.MustNewKey("reason")
	typeKey   = tag.MustNewKey("type")

	sent    = stats.Int64("lintel_delivery_sent_bytes_total", "Bytes of resources sent to proxies.", stats.UnitDimensionless)
	refused = stats.Int64("lintel_delivery_refused_streams_total", "Streams that were refused or cut off.", stats.UnitDimensionless)

	views = []*view.View{
		serving.LatencyView,
		{Measure: sent, Aggregation: view.Sum(), TagKeys: []tag.Key{typeKey}},
		{
			Name: "lintel_delivery_updates_total", Description: "Updates sent to proxies.",
			Measure: sent, Aggregation: view.Count(), TagKeys: []tag.Key{typeKey},
		},
		{Measure: refused, Aggregation: view.Count(), TagKeys: []tag.Key{reasonKey}},
	}
)

func recordRefusal(reason string) { recordWith(reasonKey, reason, refused.M(1)) }

func recordUpdate(delta model.Delta) {
	kind, bytes := "delta", 0
	if delta.Snapshot {
		kind = "snapshot"
	}
	for _, entry := range delta.Put {
		bytes += len(entry.Body)
	}
	recordWith(typeKey, kind, sent.M(int64(bytes)))
}

func recordWith(key tag.Key, value string, measurement stats.Measurement) {
	// Only a value that is not printable ASCII fails, and these are constants.
	_ = stats.RecordWithTags(context.Background(), []tag.Mutator{tag.Upsert(key, value)}, measurement)
}

// registerMetrics registers the views, and returns the gauges, which read the server when they are collected.
func (s *Server) registerMetrics() (*metric.Registry, error) {
	registry := metric.NewRegistry()
	proxies, err1 := registry.AddInt64DerivedGauge("lintel_delivery_proxies",
		metric.WithDescription("Proxies, as this replica sees them."), metric.WithLabelKeys("state"))
	resources, err2 := registry.AddInt64DerivedGauge("lintel_delivery_resources",
		metric.WithDescription("Resources that proxies should serve."))
	rejections, err3 := registry.AddInt64DerivedGauge("lintel_delivery_rejections",
		metric.WithDescription("Resources and routes that some proxy rejects now."))
	if err := errors.Join(view.Register(views...), err1, err2, err3); err != nil {
		return nil, err
	}

	errs := []error{
		resources.UpsertEntry(s.countResources),
		rejections.UpsertEntry(func() int64 { return int64(len(s.rejections())) }),
	}
	for _, state := range overview.States() {
		errs = append(errs, proxies.UpsertEntry(func() int64 { return s.countProxies(state) }, metricdata.NewLabelValue(string(state))))
	}
	return registry, errors.Join(errs...)
}

func (s *Server) countResources() (count int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, group := range s.groups {
		count += int64(len(group.entries))
	}
	return count
}

func (s *Server) countProxies(state overview.State) (count int64) {
	for _, proxy := range s.proxies() {
		if proxy.State == state {
			count++
		}
	}
	return count
}
