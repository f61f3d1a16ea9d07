package restart

import (
	"cmp"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func (r *Restarter) budgetsOf(w *workload) []*policyv1.PodDisruptionBudget {
	budgets, _ := r.budgets.PodDisruptionBudgets(w.Namespace).List(labels.Everything()) // A lister's List cannot fail.
	budgets = slices.DeleteFunc(budgets, func(budget *policyv1.PodDisruptionBudget) bool {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			return true
		}
		// Operators add labels to running pods, such as the role of a database's replica.
		for _, pod := range w.wrong {
			if selector.Matches(labels.Set(pod.Labels)) {
				return false
			}
		}
		return !selector.Matches(labels.Set(w.template.Labels))
	})
	slices.SortFunc(budgets, func(a, b *policyv1.PodDisruptionBudget) int { return cmp.Compare(a.Name, b.Name) })
	return budgets
}

func (r *Restarter) shareBudget(a, b *workload) bool {
	others := r.budgetsOf(b)
	return a.Namespace == b.Namespace && slices.ContainsFunc(r.budgetsOf(a), func(ours *policyv1.PodDisruptionBudget) bool {
		return slices.ContainsFunc(others, func(other *policyv1.PodDisruptionBudget) bool { return other.Name == ours.Name })
	})
}
