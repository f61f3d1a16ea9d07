//go:build linux

package cluster

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
)

// ListPods returns those of a namespace that match a label selector.
func (c *Cluster) ListPods(t testing.TB, namespace, selector string) (pods []*corev1.Pod) {
	t.Helper()
	list, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		t.Fatal(err)
	}
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods
}

// AwaitRollout waits until the Deployments' new pods are ready and their old ones are gone.
// Unlike `kubectl rollout status`, it does not sit out minReadySeconds.
func (c *Cluster) AwaitRollout(t testing.TB, namespace string, deployments ...string) {
	t.Helper()
	for _, name := range deployments {
		await.Until(t, "the rollout of "+name, func() error {
			deployment, err := c.Client.AppsV1().Deployments(namespace).Get(t.Context(), name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			want, got := *deployment.Spec.Replicas, deployment.Status
			counted := got.ObservedGeneration == deployment.Generation && got.Replicas == want && got.UpdatedReplicas == want && got.ReadyReplicas == want
			// The status lags behind the pods, and leaves out those that are ending.
			pods := c.ListPods(t, namespace, metav1.FormatLabelSelector(deployment.Spec.Selector))
			if !counted || len(pods) != int(want) || slices.ContainsFunc(pods, unready) {
				return fmt.Errorf("it has %d pods, and the status %+v", len(pods), got)
			}
			return nil
		})
	}
}

func unready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 || !pod.Status.ContainerStatuses[0].Ready
}
