package restart

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

// workload is an owner of pods, of whatever kind.
type workload struct {
	key
	// obstacle is set if it cannot be restarted at all. What follows may then be missing.
	obstacle *verdict

	meta     *metav1.ObjectMeta
	template *corev1.PodTemplateSpec
	claims   []corev1.PersistentVolumeClaim
	replicas int32
	patch    func(context.Context, []byte) error

	// takesDown is how many pods a rollout removes before their successors are ready.
	takesDown int32
	// recreates is set where old and new pods must not run side by side.
	recreates bool
	// unobserved is set until its controller has seen its spec, and rolling while pods of an older one remain.
	unobserved, rolling bool
	// A Deployment itself tells whether its rollout has stalled, and when it last moved.
	stalled    bool
	progressed time.Time

	// wrong has the pods to replace, and leaving those of them that are terminating already.
	wrong, leaving []*corev1.Pod
	// evicts is set if they go one by one, and not by a rollout.
	evicts bool
	// enlists is set if the template gets the annotation that asks for injection.
	enlists bool
	verdict *verdict
}

// verdict is why a workload is not restarted now.
type verdict struct {
	reason  v1alpha1.WorkloadReason
	message string
}

func say(reason v1alpha1.WorkloadReason, format string, args ...any) *verdict {
	return &verdict{reason, fmt.Sprintf(format, args...)}
}

// victim is the pod to evict next: one that is not ready if there is any, and else the oldest.
func (w *workload) victim() *corev1.Pod {
	rank := map[bool]int{false: 0, true: 1}
	return slices.MinFunc(w.wrong, func(a, b *corev1.Pod) int {
		return cmp.Or(rank[linkerd.Ready(a)]-rank[linkerd.Ready(b)], a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// restartPending reports whether a rollout has yet to take a wrong pod. The workload's status
// would say so too, but its cache may be ahead of that of the pods.
func (w *workload) restartPending() bool {
	mark := w.template.Annotations[restartedAnnotation]
	return mark != "" && w.Kind != kindReplicaSet && slices.ContainsFunc(w.wrong, func(pod *corev1.Pod) bool { return pod.Annotations[restartedAnnotation] != mark })
}

// census sums up all the pods of a workload.
type census struct {
	ready, terminating int32
	// moved is the last sign of progress.
	moved time.Time
	// evicting is set while the pod that was evicted last is still there.
	evicting bool
}

func (p *pass) count(w *workload) census {
	history := readHistory(w.meta)
	c := census{moved: latest(w.progressed, history.latest())}
	for _, pod := range p.namespaceOf(w).livePods[w.key] {
		c.moved = latest(c.moved, pod.CreationTimestamp.Time)
		c.evicting = c.evicting || history.evicted(pod.UID)
		if pod.DeletionTimestamp != nil {
			c.terminating++
			c.moved = latest(c.moved, pod.DeletionTimestamp.Time)
		} else if linkerd.Ready(pod) {
			c.ready++
		}
	}
	return c
}

func (w *workload) whole(c census) bool { return c.terminating == 0 && c.ready >= w.replicas }

func (w *workload) stuck(c census, now time.Time, patience time.Duration) bool {
	return !w.unobserved && w.stalled || now.Sub(c.moved) > patience
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
