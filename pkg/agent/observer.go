package agent

import (
	"context"
	"strings"
	"time"

	"go.opencensus.io/metric/metricdata"
	"go.opencensus.io/stats"
	"go.opencensus.io/stats/view"
	"go.opencensus.io/tag"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/agent/link"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/internal/gauge"
)

var (
	credentials = stats.Int64("lintel_agent_credentials", "Credentials obtained from the hub.", stats.UnitDimensionless)
	occasionKey = tag.MustNewKey("occasion")
	views       = []*view.View{{Measure: credentials, Aggregation: view.Count(), TagKeys: []tag.Key{occasionKey}}}
)

type gauges struct{ *link.Link }

func (g gauges) Read() []*metricdata.Metric {
	state := g.State()
	connected := gauge.New("lintel_agent_hub_connected", "1 while the hub takes this site's heartbeats.")
	connected.SetBool(state.Hub == nil)
	expiry := gauge.New("lintel_agent_credential_expiry_timestamp_seconds", "When the site's credential expires.")
	if !state.Expires.IsZero() {
		expiry.Set(state.Expires.Unix())
	}
	return []*metricdata.Metric{connected.Metric, expiry.Metric}
}

// observer tells the site's operators of the link: in the log, and in events on the credential's Secret.
type observer struct {
	logger   *zap.SugaredLogger
	recorder record.EventRecorder
	secret   *corev1.ObjectReference
}

func newObserver(ctx context.Context) observer {
	return observer{
		logger:   logging.FromContext(ctx),
		recorder: events.NewRecorder(ctx, scheme.Scheme, "lintel-agent"),
		secret:   &corev1.ObjectReference{APIVersion: "v1", Kind: "Secret", Namespace: system.Namespace(), Name: identity.CredentialSecret},
	}
}

func (o observer) Obtained(occasion link.Occasion, credential identity.Credential) {
	o.logger.Infow(string(occasion), "site", credential.Site.Name, "hub", credential.Hub.Server, "renewAt", credential.RenewAt, "expires", credential.Expires)
	o.recorder.Eventf(o.secret, corev1.EventTypeNormal, string(occasion), "%v lasts until %s", credential, credential.Expires.UTC().Format(time.RFC3339))
	// It fails only for a tag that is not printable ASCII.
	_ = stats.RecordWithTags(context.Background(), []tag.Mutator{tag.Upsert(occasionKey, strings.ToLower(string(occasion)))}, credentials.M(1))
}

func (o observer) Troubled(err error) {
	o.logger.Warnw("Trouble with the link to the hub", "reason", err.Error())
	o.recorder.Event(o.secret, corev1.EventTypeWarning, "HubLink", err.Error())
}
