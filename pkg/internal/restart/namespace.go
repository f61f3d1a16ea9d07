package restart

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/internal/linkerd"
)

// namespace is read once in a pass, since after a reboot each of its workloads asks for its pods and its budgets.
type namespace struct {
	livePods map[key][]*corev1.Pod
	// budgets are in the order of their names.
	budgets []parsedBudget
}

type parsedBudget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

func (p *pass) namespaceOf(w *workload) *namespace {
	if p.namespaces[w.Namespace] == nil {
		p.namespaces[w.Namespace] = p.readNamespace(w.Namespace)
	}
	return p.namespaces[w.Namespace]
}

func (r *Restarter) readNamespace(name string) *namespace {
	n := &namespace{livePods: map[key][]*corev1.Pod{}}
	pods, _ := r.pods.Pods(name).List(labels.Everything()) // A lister's List cannot fail.
	for _, pod := range pods {
		if owner := r.keyOf(pod); linkerd.Live(pod) {
			n.livePods[owner] = append(n.livePods[owner], pod)
		}
	}
	budgets, _ := r.budgets.PodDisruptionBudgets(name).List(labels.Everything())
	for _, budget := range budgets {
		// As for Kubernetes, a selector that is invalid selects nothing.
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil {
			n.budgets = append(n.budgets, parsedBudget{budget, selector})
		}
	}
	slices.SortFunc(n.budgets, func(a, b parsedBudget) int { return cmp.Compare(a.Name, b.Name) })
	return n
}
