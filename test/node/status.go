//go:build linux

package node

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// publishStatus writes the pod's status if it has changed. After a failure, the next pass tries again.
func (p *pod) publishStatus(ctx context.Context) {
	status := p.status()
	if equality.Semantic.DeepEqual(status, p.published) {
		return
	}
	pods := p.node.cluster.Client.CoreV1().Pods(p.object.Namespace)
	object, err := pods.Get(ctx, p.object.Name, metav1.GetOptions{})
	if err != nil || object.UID != p.object.UID {
		return
	}
	object.Status = status
	if _, err := pods.UpdateStatus(ctx, object, metav1.UpdateOptions{}); err == nil {
		p.published = status
	}
}

func (p *pod) status() corev1.PodStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := corev1.PodStatus{
		QOSClass:  p.object.Status.QOSClass,
		StartTime: &p.object.CreationTimestamp,
		HostIP:    p.node.cluster.Gateway.String(),
		PodIP:     p.network.address.String(),
	}
	initialized, ready := true, true
	for _, c := range p.init {
		current := c.currentStatus()
		status.InitContainerStatuses = append(status.InitContainerStatuses, current)
		initialized = initialized && (c.sidecar && c.startedOnce.Err() != nil || succeeded(current))
		ready = ready && (current.Ready || !c.sidecar)
	}
	for _, c := range p.main {
		current := c.currentStatus()
		status.ContainerStatuses = append(status.ContainerStatuses, current)
		ready = ready && current.Ready
	}
	status.Phase = p.phase()
	status.Conditions = []corev1.PodCondition{
		p.condition(corev1.PodScheduled, true),
		p.condition(corev1.PodInitialized, initialized),
		p.condition(corev1.ContainersReady, ready),
		p.condition(corev1.PodReady, ready),
	}
	return status
}

func (c *container) currentStatus() corev1.ContainerStatus {
	status := *c.status.DeepCopy()
	if status.State == (corev1.ContainerState{}) {
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
		if c.pod.obstacle != nil {
			status.State.Waiting.Message = c.pod.obstacle.Error()
		}
	}
	return status
}

func succeeded(status corev1.ContainerStatus) bool {
	return status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
}

func (p *pod) phase() corev1.PodPhase {
	failed := func(c *container) bool { return c.atRest && !succeeded(c.status) }
	switch {
	case slices.ContainsFunc(p.init, failed):
		return corev1.PodFailed
	case slices.ContainsFunc(p.main, func(c *container) bool { return len(c.logs) == 0 }):
		return corev1.PodPending
	case slices.ContainsFunc(p.main, func(c *container) bool { return !c.atRest }):
		return corev1.PodRunning
	case slices.ContainsFunc(p.main, failed):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

// condition keeps the published time of transition, on which minReadySeconds counts.
func (p *pod) condition(kind corev1.PodConditionType, holds bool) corev1.PodCondition {
	status := corev1.ConditionFalse
	if holds {
		status = corev1.ConditionTrue
	}
	for _, published := range p.published.Conditions {
		if published.Type == kind && published.Status == status {
			return published
		}
	}
	return corev1.PodCondition{Type: kind, Status: status, LastTransitionTime: metav1.Now()}
}
