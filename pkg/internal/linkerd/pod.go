package linkerd

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Live reports whether a pod may still make or take calls. One that is pending or terminating may.
func Live(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// Ready reports whether a pod is ready, and is not terminating.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Component names the part of the control plane that a pod is. It is empty for other pods.
func Component(pod *corev1.Pod) string { return pod.Labels[ComponentLabel] }

// container searches the init containers too, since a native sidecar is one of them.
func container(pod *corev1.Pod, name string) *corev1.Container {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if containers[i].Name == name {
				return &containers[i]
			}
		}
	}
	return nil
}
