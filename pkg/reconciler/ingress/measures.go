package ingress

import (
	"context"
	"time"

	"go.opencensus.io/metric/metricdata"
	"go.opencensus.io/metric/metricproducer"
	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
)

var (
	translationTime = stats.Float64("lintel_translation_seconds", "Time to translate one batch of changes.", stats.UnitSeconds)
	statusWrites    = stats.Int64("lintel_status_writes", "Attempts to write an Ingress's status.", stats.UnitDimensionless)
	resultKey       = tag.MustNewKey("result")

	views = []*view.View{
		{Measure: translationTime, Aggregation: view.Distribution(.0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10)},
		{Measure: statusWrites, Aggregation: view.Count(), TagKeys: []tag.Key{resultKey}},
	}
)

func recordStatusWrite(ctx context.Context, err error) {
	result := "error"
	switch {
	case err == nil:
		result = "ok"
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		result = "conflict"
	}
	// It fails only for a tag that is not printable ASCII.
	_ = stats.RecordWithTags(ctx, []tag.Mutator{tag.Upsert(resultKey, result)}, statusWrites.M(1))
}

func registerViews() error { return view.Register(append(views, serving.LatencyView)...) }

// exportGauges offers the translation's present state to OpenCensus until ctx ends.
func exportGauges(ctx context.Context, t *translation) error {
	metricproducer.GlobalManager().AddProducer(gauges{t})
	defer metricproducer.GlobalManager().DeleteProducer(gauges{t})
	<-ctx.Done()
	return nil
}

// gauges are read when they are exported, since a view could not drop the series of an object that is gone.
type gauges struct{ *translation }

func (g gauges) Read() []*metricdata.Metric {
	if !g.whole.Load() {
		return nil
	}

	states := map[state]int64{served: 0, waiting: 0, refused: 0, rejected: 0}
	for _, key := range g.engine.Claimed() {
		if state := g.outcome(key).state; state != foreign {
			states[state]++
		}
	}
	ingresses := newGauge("lintel_ingresses", "Ingresses of our class, by how far they have come.", "state")
	for state, count := range states {
		ingresses.set(count, string(state))
	}

	severities := map[finding.Severity]int64{finding.Note: 0, finding.Warning: 0, finding.Unresolved: 0, finding.Invalid: 0}
	for _, f := range g.engine.AllFindings() {
		severities[f.Severity]++
	}
	findings := newGauge("lintel_findings", "Findings that stand now.", "severity")
	for severity, count := range severities {
		findings.set(count, string(severity))
	}

	expiries := map[translate.Key]time.Time{}
	for _, certificate := range g.engine.Certificates() {
		expiries[certificate.Secret] = certificate.Leaf.NotAfter
	}
	expiry := newGauge("lintel_certificate_expiry_timestamp_seconds", "When each certificate in use expires.", "namespace", "secret")
	for secret, notAfter := range expiries {
		expiry.set(notAfter.Unix(), secret.Namespace, secret.Name)
	}
	return []*metricdata.Metric{ingresses.Metric, findings.Metric, expiry.Metric}
}

type gauge struct{ *metricdata.Metric }

func newGauge(name, description string, labels ...string) gauge {
	descriptor := metricdata.Descriptor{Name: name, Description: description, Unit: metricdata.UnitDimensionless, Type: metricdata.TypeGaugeInt64}
	for _, label := range labels {
		descriptor.LabelKeys = append(descriptor.LabelKeys, metricdata.LabelKey{Key: label})
	}
	return gauge{&metricdata.Metric{Descriptor: descriptor}}
}

func (g gauge) set(value int64, labels ...string) {
	series := &metricdata.TimeSeries{Points: []metricdata.Point{metricdata.NewInt64Point(time.Now(), value)}}
	for _, label := range labels {
		series.LabelValues = append(series.LabelValues, metricdata.NewLabelValue(label))
	}
	g.TimeSeries = append(g.TimeSeries, series)
}
