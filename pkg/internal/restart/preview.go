package restart

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

// preview has the API server admit a new pod without storing it, and returns why that pod would not do.
func (p *pass) preview(ctx context.Context, w *workload) *verdict {
	pod := w.newPod()
	if p.Accept == nil || linkerd.Component(pod) != "" {
		return nil
	}
	admitted, err := p.client.CoreV1().Pods(w.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		return nil // The old pod makes room. Only the text tells this refusal from others.
	case isRefusal(err):
		return say(v1alpha1.WorkloadNewPodRefused, "a new pod would be refused (%.300v); mend that, and the restart follows", err)
	case err != nil:
		return say(v1alpha1.WorkloadQueued, "a dry run of its new pod failed: %.300v", err)
	}
	if err := p.Accept(admitted); err != nil {
		return say(v1alpha1.WorkloadNotInjected,
			"a new pod would be no better (%v); if this lasts, check the proxy injector and the annotation %s", err, linkerd.InjectAnnotation)
	}
	return nil
}

// newPod is the pod that the workload's controller would ask for.
func (w *workload) newPod() *corev1.Pod {
	template, old := w.template.DeepCopy(), w.wrong[0]
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	// A fixed name keeps the text of a refusal, and so the status, from changing at each try.
	pod.Namespace, pod.Name = w.Namespace, "lintel-trust-dry-run"
	if w.enlists {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, linkerd.InjectAnnotation, linkerd.Enabled)
	}
	for _, owner := range old.OwnerReferences {
		owner.BlockOwnerDeletion = nil // That takes a right of its own.
		pod.OwnerReferences = append(pod.OwnerReferences, owner)
	}
	for _, claim := range w.claims {
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + old.Name},
		}})
	}
	return pod
}

// refusal remembers a try that changed nothing, so that it is reported until the next, and that is not at once.
type refusal struct {
	verdict *verdict
	at      time.Time
}

type refusalKey struct {
	key
	goal string
}

const (
	longestRetryPause = 10 * time.Second
	refusalLasts      = time.Hour
)

func (p *pass) refusalKey(w *workload) refusalKey { return refusalKey{w.key, p.Goal} }

func (p *pass) lastRefusal(w *workload) refusal { return p.refusals[p.refusalKey(w)] }

func (p *pass) refuse(w *workload, why *verdict) {
	w.verdict, p.refusals[p.refusalKey(w)] = why, refusal{why, p.at}
}

func (p *pass) justRefused(w *workload) bool {
	return p.at.Sub(p.lastRefusal(w).at) < min(p.backoff, longestRetryPause)
}

func (p *pass) forgetOldRefusals() {
	maps.DeleteFunc(p.refusals, func(_ refusalKey, r refusal) bool { return p.at.Sub(r.at) > refusalLasts })
}
