package workloadinjection

import (
	"go.opencensus.io/metric/metricdata"
	"k8s.io/apimachinery/pkg/labels"

	trustlisters "lintel.dev/lintel/pkg/client/trust/listers/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/gauge"
)

// gauges are read from the status, so every replica has them.
type gauges struct {
	injections trustlisters.WorkloadInjectionLister
}

// Read implements metricproducer.Producer.
func (g gauges) Read() []*metricdata.Metric {
	ready := gauge.New("lintel_injection_ready", "Whether a WorkloadInjection is Ready.", "injection")
	pods := gauge.New("lintel_injection_pods", "The pods that a WorkloadInjection chooses, by what they have.", "injection", "state")
	blocked := gauge.New("lintel_injection_blocked_workloads", "The workloads of a WorkloadInjection that cannot be restarted.", "injection")

	all, _ := g.injections.List(labels.Everything()) // A lister's List cannot fail.
	for _, w := range all {
		ready.SetBool(w.Status.IsReady(), w.Name)
		blocked.Set(int64(w.Status.BlockedWorkloads), w.Name)
		counts := w.Status.Pods
		for state, count := range map[string]int32{
			"meshed": counts.Meshed, "no_proxy": counts.NoProxy, "old_bundle": counts.OldBundle, "old_proxy": counts.OldProxy, "exempt": counts.Exempt,
		} {
			pods.Set(int64(count), w.Name, state)
		}
	}
	return []*metricdata.Metric{ready.Metric, pods.Metric, blocked.Metric}
}
