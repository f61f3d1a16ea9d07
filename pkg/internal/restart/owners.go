package restart

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

const (
	kindDeployment  = "Deployment"
	kindReplicaSet  = "ReplicaSet"
	kindStatefulSet = "StatefulSet"
	kindDaemonSet   = "DaemonSet"
)

// key names a workload. It is stored, in turns.
type key struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

func (k key) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

// OwnerOf returns the kind and the name of a pod's workload, which for a bare pod is the pod.
func (r *Restarter) OwnerOf(pod *corev1.Pod) (kind, name string) {
	owner := r.keyOf(pod)
	return owner.Kind, owner.Name
}

func (r *Restarter) keyOf(pod *corev1.Pod) key {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return key{corev1.SchemeGroupVersion.String(), "Pod", pod.Namespace, pod.Name}
	}
	owner := key{ref.APIVersion, ref.Kind, pod.Namespace, ref.Name}
	if isApps(ref, kindReplicaSet) {
		if set, err := r.replicaSets.ReplicaSets(pod.Namespace).Get(ref.Name); err == nil && deploymentOf(set) != "" {
			owner.Kind, owner.Name = kindDeployment, deploymentOf(set)
		}
	}
	return owner
}

func isApps(ref *metav1.OwnerReference, kind string) bool {
	return ref != nil && ref.APIVersion == appsv1.SchemeGroupVersion.String() && ref.Kind == kind
}

func deploymentOf(set *appsv1.ReplicaSet) string {
	if ref := metav1.GetControllerOfNoCopy(set); isApps(ref, kindDeployment) {
		return ref.Name
	}
	return ""
}

// owners groups pods by workload, in the order of their names.
func (r *Restarter) owners(pods []*corev1.Pod) []*workload {
	found := map[key]*workload{}
	for _, pod := range pods {
		if !linkerd.Live(pod) {
			continue
		}
		owner := r.keyOf(pod)
		if found[owner] == nil {
			found[owner] = r.load(owner)
		}
		if w := found[owner]; pod.DeletionTimestamp == nil {
			w.wrong = append(w.wrong, pod)
		} else {
			w.leaving = append(w.leaving, pod)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// load reads a workload from the caches. One that cannot be restarted comes with its obstacle.
func (r *Restarter) load(k key) *workload {
	w := &workload{key: k}
	var err error
	switch apps := k.APIVersion == appsv1.SchemeGroupVersion.String(); {
	case apps && k.Kind == kindDeployment:
		err = r.loadDeployment(w)
	case apps && k.Kind == kindStatefulSet:
		err = r.loadStatefulSet(w)
	case apps && k.Kind == kindDaemonSet:
		err = r.loadDaemonSet(w)
	case apps && k.Kind == kindReplicaSet:
		err = r.loadReplicaSet(w)
	case k.APIVersion == corev1.SchemeGroupVersion.String() && k.Kind == "Pod":
		w.obstacle = say(v1alpha1.WorkloadBarePod, "nothing would make this pod again; delete it and create it anew, or give it a Deployment")
	case k.APIVersion == batchv1.SchemeGroupVersion.String() && k.Kind == "Job":
		w.obstacle = say(v1alpha1.WorkloadJob, "a restart would lose its work; let it finish, or delete its pods")
	default:
		w.obstacle = say(v1alpha1.WorkloadUnknownOwner, "it is not known how to restart this kind (%s); replace its pods by its own means", k.APIVersion)
	}
	if err != nil { // A lister's only error is that the object is missing.
		w.obstacle = say(v1alpha1.WorkloadQueued, "it was not found; its pods wait for the garbage collector")
	}
	return w
}
