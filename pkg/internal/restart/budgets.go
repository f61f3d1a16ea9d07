package restart

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

// judgeBudgets does for a rollout what Kubernetes does only for evictions. Where a
// rollout would take more pods than a budget allows, it has them evicted one by one.
func (p *pass) judgeBudgets(w *workload, pods census) *verdict {
	if p.Urgency == Emergency || pods.ready == 0 {
		return nil
	}
	for _, budget := range p.budgetsOf(w) {
		allowed := budget.Status.DisruptionsAllowed
		switch {
		case budget.Status.ObservedGeneration < budget.Generation:
			return say(v1alpha1.WorkloadQueued, "PodDisruptionBudget %s has yet to be counted", budget.Name)
		case forbidsAll(budget):
			return say(v1alpha1.WorkloadDisruptionBudget, "PodDisruptionBudget %s never lets a pod go; loosen it, or restart the workload yourself", budget.Name)
		case w.evicts && !linkerd.Ready(w.victim()), !w.evicts && w.takesDown <= allowed:
		case w.leastTaken() <= allowed:
			w.evicts = true
		case (!w.whole(pods) || budget.Status.CurrentHealthy < budget.Status.ExpectedPods) && !w.stuck(pods, p.at, p.Policy.Patience()):
			return say(v1alpha1.WorkloadQueued, "PodDisruptionBudget %s waits for pods to become ready", budget.Name)
		default:
			return say(v1alpha1.WorkloadDisruptionBudget,
				"PodDisruptionBudget %s allows %d disruptions, and a restart needs %d; add a replica, or loosen the budget", budget.Name, allowed, w.leastTaken())
		}
	}
	return nil
}

// leastTaken is one, by eviction, unless only a rollout will do.
func (w *workload) leastTaken() int32 {
	if w.recreates || w.enlists && !w.evicts {
		return w.takesDown
	}
	return 1
}

// forbidsAll tells a budget by which an owner asks to be consulted, from one that only keeps up a number of pods.
func forbidsAll(budget *policyv1.PodDisruptionBudget) bool {
	if most := budget.Spec.MaxUnavailable; most != nil {
		return share(most, 100, true) == 0
	}
	least := budget.Spec.MinAvailable
	return least != nil && *least == intstr.FromString("100%")
}

func (p *pass) budgetsOf(w *workload) (found []*policyv1.PodDisruptionBudget) {
	n := p.namespaceOf(w)
	pods := n.livePods[w.key]
	for _, budget := range n.budgets {
		// Operators add labels to running pods, such as the role of a database's replica.
		selects := func(pod *corev1.Pod) bool { return budget.selector.Matches(labels.Set(pod.Labels)) }
		if budget.selector.Matches(labels.Set(w.template.Labels)) || slices.ContainsFunc(pods, selects) {
			found = append(found, budget.PodDisruptionBudget)
		}
	}
	return found
}

func (p *pass) shareBudget(a, b *workload) bool {
	if a.Namespace != b.Namespace {
		return false
	}
	others := p.budgetsOf(b)
	return slices.ContainsFunc(p.budgetsOf(a), func(ours *policyv1.PodDisruptionBudget) bool { return slices.Contains(others, ours) })
}
