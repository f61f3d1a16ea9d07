package ingress

import (
	"context"
	"time"

	"go.opencensus.io/metric/metricdata"
	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/gauge"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
)

var (
	statusWrites = stats.Int64("lintel_status_writes", "Attempts to write an Ingress's status.", stats.UnitDimensionless)
	resultKey    = tag.MustNewKey("result")
	statusView   = &view.View{Measure: statusWrites, Aggregation: view.Count(), TagKeys: []tag.Key{resultKey}}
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

func registerViews() error { return view.Register(statusView, live.TimeView, serving.LatencyView) }

// exportGauges offers the translation's present state to OpenCensus until ctx ends.
func exportGauges(ctx context.Context, t *live.Translation) error {
	return gauge.Export(ctx, gauges{t})
}

type gauges struct{ *live.Translation }

func (g gauges) Read() []*metricdata.Metric {
	if g.Ready() != nil {
		return nil
	}

	states := map[live.State]int64{live.Served: 0, live.Waiting: 0, live.Refused: 0, live.Rejected: 0}
	for _, key := range g.Engine.Claimed() {
		if key.Kind != translate.Ingress {
			continue
		}
		if state := g.Outcome(key).State; state != live.Foreign {
			states[state]++
		}
	}
	ingresses := gauge.New("lintel_ingresses", "Ingresses of our class, by how far they have come.", "state")
	for state, count := range states {
		ingresses.Set(count, string(state))
	}

	severities := map[finding.Severity]int64{finding.Note: 0, finding.Warning: 0, finding.Unresolved: 0, finding.Invalid: 0}
	for _, f := range g.Engine.AllFindings() {
		severities[f.Severity]++
	}
	findings := gauge.New("lintel_findings", "Findings that stand now.", "severity")
	for severity, count := range severities {
		findings.Set(count, string(severity))
	}

	expiries := map[translate.Key]time.Time{}
	for _, certificate := range g.Engine.Certificates() {
		expiries[certificate.Secret] = certificate.Leaf.NotAfter
	}
	expiry := gauge.New("lintel_certificate_expiry_timestamp_seconds", "When each certificate in use expires.", "namespace", "secret")
	for secret, notAfter := range expiries {
		expiry.Set(notAfter.Unix(), secret.Namespace, secret.Name)
	}
	return []*metricdata.Metric{ingresses.Metric, findings.Metric, expiry.Metric}
}
