package workloadinjection

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/restart"
)

const mostPodsNamed = 3

// publish writes the outcome of a pass into the status, and records what is news as events.
func publish(ctx context.Context, w *v1alpha1.WorkloadInjection, m *meshState, c choice, found *survey, report restart.Report) {
	events, status := controller.GetEventRecorder(ctx), &w.Status
	for _, started := range report.Started {
		var pods []string
		for _, pod := range found.pending(started).Pods {
			pods = append(pods, fmt.Sprintf("%s (%s)", pod.Name, pod.Problem))
		}
		logging.FromContext(ctx).Infow("Restarted a workload", "kind", started.Kind, "workload", started.Namespace+"/"+started.Name, "pods", pods)
		events.Eventf(w, corev1.EventTypeNormal, "Restarting", "Restarting %s %s/%s for %s", started.Kind, started.Namespace, started.Name, strings.Join(pods, ", "))
	}
	before := status.Workloads
	status.Workloads = nil
	for _, state := range report.Named() {
		status.Workloads = append(status.Workloads, found.pending(state))
		known := slices.ContainsFunc(before, func(old v1alpha1.PendingWorkload) bool {
			return ownerOf(old.WorkloadState) == ownerOf(state) && old.Reason == state.Reason
		})
		if state.Reason.Blocks() && !known {
			events.Event(w, corev1.EventTypeWarning, string(state.Reason), state.String())
		}
	}
	if len(before) > 0 && len(report.Workloads) == 0 && m.unavailable == (fault{}) {
		events.Eventf(w, corev1.EventTypeNormal, "Meshed", "All %d pods have the current proxy and bundle", found.counts.Meshed)
	}
	status.Pods = found.counts
	status.PendingWorkloads, status.BlockedWorkloads = int32(len(report.Workloads)), int32(len(report.Blocked()))

	unavailable := m.unavailable
	if unavailable != (fault{}) {
		unavailable.message = "No pod is restarted while " + unavailable.message + "."
	}
	faults := []struct {
		condition apis.ConditionType
		fault
	}{
		{v1alpha1.InjectionChoiceValid, c.fault()},
		{v1alpha1.InjectionPodsMeshed, podsFault(m, found.counts, report)},
		{v1alpha1.InjectionMeshAvailable, unavailable},
	}
	// The faults are marked last, and the gravest last of all, which gives Ready its reason.
	for _, faulty := range []bool{false, true} {
		for _, f := range faults {
			if (f.reason != "") == faulty {
				mark(w, f.condition, f.fault)
			}
		}
	}
}

func mark(w *v1alpha1.WorkloadInjection, condition apis.ConditionType, f fault) {
	w.Status.Mark(condition, f.reason, f.message)
}

func podsFault(m *meshState, counts v1alpha1.PodCounts, report restart.Report) fault {
	if len(report.Workloads) == 0 {
		return fault{}
	}
	first, reason := report.Workloads[0], "Healing"
	switch {
	case m.Spec.Suspend:
		reason = "Suspended"
	case first.Reason.Blocks():
		reason = "Blocked"
	}
	return fault{reason, fmt.Sprintf("Pods with no proxy: %d, with an old bundle: %d, with an old proxy: %d. %s.", counts.NoProxy, counts.OldBundle, counts.OldProxy, first)}
}

func ownerOf(state v1alpha1.WorkloadState) owner {
	return owner{state.Kind, state.Namespace, state.Name}
}

func (s *survey) pending(state v1alpha1.WorkloadState) v1alpha1.PendingWorkload {
	pending := v1alpha1.PendingWorkload{WorkloadState: state, Pods: []v1alpha1.WrongPod{}}
	// The restarter may have found an owner that had not reached the cache when the pods were surveyed.
	if w := s.wrong[ownerOf(state)]; w != nil {
		pending.Pods = w.problems[:min(len(w.problems), mostPodsNamed)]
	}
	return pending
}
