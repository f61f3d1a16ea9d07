package workloadinjection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

// survey is what the chosen pods have.
type survey struct {
	counts v1alpha1.PodCounts
	wrong  map[owner]*wrongWorkload
}

type owner struct{ kind, namespace, name string }

type wrongWorkload struct {
	pods     []*corev1.Pod
	problems []v1alpha1.WrongPod
	noProxy  bool
	// hopeless is why the injector would pass over its pods again.
	hopeless string
}

func (r *reconciler) survey(spec *v1alpha1.WorkloadInjectionSpec, m *meshState, c choice) *survey {
	s := &survey{wrong: map[owner]*wrongWorkload{}}
	for name, namespace := range c.namespaces {
		if r.mayAnnotate(spec, m, namespace) {
			namespace = namespace.DeepCopy()
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, linkerd.InjectAnnotation, linkerd.Enabled)
		}
		pods, _ := r.pods.Pods(name).List(c.pods) // A lister's List cannot fail.
		slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
		for _, pod := range pods {
			if linkerd.Live(pod) && pod.DeletionTimestamp == nil {
				r.surveyPod(s, m, namespace, pod)
			}
		}
	}
	return s
}

func (r *reconciler) surveyPod(s *survey, m *meshState, namespace *corev1.Namespace, pod *corev1.Pod) {
	proxy, hasProxy := linkerd.ProxyOf(pod)
	if linkerd.Exemption(namespace, pod) != "" || !m.owns(proxy) || !hasProxy && r.spares(m, namespace) && linkerd.Intent(namespace, pod) == "" {
		s.counts.Exempt++
		return
	}
	problem, _ := m.inspect(namespace, pod)
	switch problem {
	case v1alpha1.PodNoProxy:
		s.counts.NoProxy++
	case v1alpha1.PodOldBundle:
		s.counts.OldBundle++
	case v1alpha1.PodOldProxy:
		s.counts.OldProxy++
	default:
		s.counts.Meshed++
		return
	}

	key := owner{namespace: pod.Namespace}
	key.kind, key.name = r.restarter.OwnerOf(pod)
	w := cmp.Or(s.wrong[key], &wrongWorkload{})
	s.wrong[key] = w
	w.pods, w.problems = append(w.pods, pod), append(w.problems, v1alpha1.WrongPod{Name: pod.Name, Problem: problem})
	if !hasProxy {
		_, why := linkerd.Injects(namespace, pod)
		w.noProxy, w.hopeless = true, cmp.Or(w.hopeless, why)
	}
}

// inspect judges a running pod and one from a dry run alike, so that a restart is made only if it would cure.
func (m *meshState) inspect(namespace *corev1.Namespace, pod *corev1.Pod) (v1alpha1.PodProblem, error) {
	proxy, hasProxy := linkerd.ProxyOf(pod)
	switch version := cmp.Or(linkerd.VersionOverride(namespace, pod), m.version); {
	case !hasProxy || !m.owns(proxy):
		return v1alpha1.PodNoProxy, errors.New("it has no proxy of this mesh")
	case !m.hasBundle(proxy):
		return v1alpha1.PodOldBundle, errors.New("its bundle is not the published one")
	case version != "" && proxy.Version != version:
		return v1alpha1.PodOldProxy, fmt.Errorf("its proxy is %.64q, not %.64q", proxy.Version, version)
	}
	return "", nil
}
