// Package restart replaces pods by restarting their owners, at a pace that the
// cluster can bear. What it must remember it keeps in the API: the attempts on
// each workload, and the restarts under way on a Lease. So the limit and the
// back-off hold for all callers together, across replicas and crashes.
package restart

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

// Cause says who wants a restart. Each has its own count of attempts.
type Cause string

// The causes of restarts.
const (
	Rotation  Cause = "rotation"
	Injection Cause = "injection"
)

// Urgency says which safeguards give way.
type Urgency int

const (
	// Routine keeps them all.
	Routine Urgency = iota
	// Pressing does not wait for the maintenance window.
	Pressing
	// Emergency is for a mesh that is down already. It also passes over
	// disruption budgets, rollouts under way and the limit.
	Emergency
)

// Request asks for some pods to be replaced.
type Request struct {
	Cause Cause
	// Goal names what the restarts are to achieve. Attempts are counted anew when it changes.
	Goal string
	Pods []*corev1.Pod
	// Accept, if set, judges the pod that a restart would make, as a dry run shows
	// it. An error holds the restart. It is not asked about the control plane.
	Accept func(*corev1.Pod) error
	// Enlist, if set, says of the pod that a template makes whether the restart must also annotate the template for injection.
	Enlist  func(*corev1.Pod) bool
	Policy  v1alpha1.RestartPolicy
	Urgency Urgency
	// Hold, if set, is why nothing may be changed now.
	Hold string
}

// Report says what became of a Request.
type Report struct {
	// Workloads has the owner of each pod, the blocked ones first.
	Workloads []v1alpha1.WorkloadState
	// Started has those whose restart this very call began.
	Started []v1alpha1.WorkloadState
}

// Sort puts the blocked workloads first and the restarting ones next, each in the order of their names.
func (r Report) Sort() {
	rank := func(s v1alpha1.WorkloadState) int {
		switch {
		case s.Reason.Blocks():
			return 0
		case s.Reason == v1alpha1.WorkloadRestarting:
			return 1
		}
		return 2
	}
	slices.SortFunc(r.Workloads, func(a, b v1alpha1.WorkloadState) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// MostNamed is how many workloads a status names.
const MostNamed = 20

// Blocked returns the workloads for which waiting may not be enough.
func (r Report) Blocked() []v1alpha1.WorkloadState {
	return slices.DeleteFunc(slices.Clone(r.Workloads), func(s v1alpha1.WorkloadState) bool { return !s.Reason.Blocks() })
}

// Named returns as many workloads as belong in a status.
func (r Report) Named() []v1alpha1.WorkloadState {
	return slices.Clone(r.Workloads[:min(len(r.Workloads), MostNamed)])
}
