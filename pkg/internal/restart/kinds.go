package restart

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

// This file reads each kind of workload into the one shape that the rest works on.

var onDelete = say(v1alpha1.WorkloadOnDelete,
	"its update strategy is OnDelete; delete its pods yourself, or set spec.updateStrategy.type to RollingUpdate")

func (r *Restarter) loadDeployment(w *workload) error {
	d, err := r.deployments.Deployments(w.Namespace).Get(w.Name)
	if err != nil {
		return err
	}
	w.meta, w.template = &d.ObjectMeta, &d.Spec.Template
	w.patch = patcher(r.client.AppsV1().Deployments(w.Namespace).Patch, w.Name)
	w.replicas = ptr.Deref(d.Spec.Replicas, 1)
	w.unobserved = d.Status.ObservedGeneration < d.Generation
	w.rolling = d.Status.Replicas > d.Status.UpdatedReplicas
	for _, condition := range d.Status.Conditions {
		if condition.Type == appsv1.DeploymentProgressing {
			w.stalled, w.progressed = condition.Status == corev1.ConditionFalse, condition.LastUpdateTime.Time
		}
	}
	if update := d.Spec.Strategy.RollingUpdate; update == nil {
		w.takesDown, w.recreates = w.replicas, true
	} else if w.takesDown = share(update.MaxUnavailable, w.replicas, false); share(update.MaxSurge, w.replicas, true) == 0 {
		w.takesDown = max(1, w.takesDown)
	}
	if d.Spec.Paused {
		w.obstacle = say(v1alpha1.WorkloadPaused, "it is paused; resume it with kubectl rollout resume")
	}
	return nil
}

func (r *Restarter) loadStatefulSet(w *workload) error {
	s, err := r.statefulSets.StatefulSets(w.Namespace).Get(w.Name)
	if err != nil {
		return err
	}
	w.meta, w.template = &s.ObjectMeta, &s.Spec.Template
	w.patch = patcher(r.client.AppsV1().StatefulSets(w.Namespace).Patch, w.Name)
	w.replicas, w.takesDown, w.claims = ptr.Deref(s.Spec.Replicas, 1), 1, s.Spec.VolumeClaimTemplates
	w.unobserved = s.Status.ObservedGeneration < s.Generation
	w.rolling = s.Status.Replicas > s.Status.UpdatedReplicas
	if s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		w.obstacle = onDelete
	} else if update := s.Spec.UpdateStrategy.RollingUpdate; update != nil {
		w.takesDown = max(1, share(update.MaxUnavailable, w.replicas, true))
		if partition := ptr.Deref(update.Partition, 0); partition > 0 {
			w.obstacle = say(v1alpha1.WorkloadPartitioned,
				"a rollout would leave out its first %d pods; delete them yourself, or set spec.updateStrategy.rollingUpdate.partition to 0", partition)
		}
	}
	return nil
}

func (r *Restarter) loadDaemonSet(w *workload) error {
	d, err := r.daemonSets.DaemonSets(w.Namespace).Get(w.Name)
	if err != nil {
		return err
	}
	w.meta, w.template = &d.ObjectMeta, &d.Spec.Template
	w.patch = patcher(r.client.AppsV1().DaemonSets(w.Namespace).Patch, w.Name)
	w.replicas, w.takesDown = d.Status.DesiredNumberScheduled, 1
	w.unobserved = d.Status.ObservedGeneration < d.Generation
	w.rolling = d.Status.CurrentNumberScheduled > d.Status.UpdatedNumberScheduled
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		w.obstacle = onDelete
	} else if update := d.Spec.UpdateStrategy.RollingUpdate; update != nil {
		w.takesDown = share(update.MaxUnavailable, w.replicas, true)
	}
	return nil
}

// loadReplicaSet reads one that has no Deployment, such as one of Argo Rollouts.
func (r *Restarter) loadReplicaSet(w *workload) error {
	s, err := r.replicaSets.ReplicaSets(w.Namespace).Get(w.Name)
	if err != nil {
		return err
	}
	w.meta, w.template = &s.ObjectMeta, &s.Spec.Template
	w.patch = patcher(r.client.AppsV1().ReplicaSets(w.Namespace).Patch, w.Name)
	w.replicas = ptr.Deref(s.Spec.Replicas, 1)
	return nil
}

// share resolves a number or a percentage, which the API server has validated.
func share(amount *intstr.IntOrString, total int32, roundUp bool) int32 {
	resolved, _ := intstr.GetScaledValueFromIntOrPercent(amount, int(total), roundUp)
	return int32(resolved)
}

func patcher[T any](
	patch func(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error), name string,
) func(context.Context, []byte) error {
	return func(ctx context.Context, body []byte) error {
		_, err := patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	}
}
