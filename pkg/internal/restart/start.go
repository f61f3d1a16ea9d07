package restart

import (
	"context"
	"encoding/json"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

// restartedAnnotation is kubectl's own, since operators that keep a template as they wrote it often spare that one.
const restartedAnnotation = "kubectl.kubernetes.io/restartedAt"

// start restarts one workload, and reports whether that began an attempt. What
// concerns only this workload becomes its verdict, and is no error.
func (p *pass) start(ctx context.Context, w *workload, turns *turns) (bool, error) {
	if refused := p.preview(ctx, w); refused != nil {
		p.refuse(w, refused)
		return false, nil
	}
	before := turns.taken
	if err := turns.take(ctx, w); err != nil {
		return false, err
	}
	last, next := p.lastAttempt(w), p.nextAttempt(w)
	err := p.record(ctx, w, next)
	if err == nil && w.evicts {
		err = p.evict(ctx, w)
	}
	switch {
	case err == nil:
		w.verdict = underWay
		p.attempts[p.attemptKey(w)] = next
		delete(p.refusals, p.refusalKey(w))
		return next.Count > last.Count, nil
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The caches were behind, and the next call sees more.
	case apierrors.IsTooManyRequests(err) && w.evicts:
		p.refuse(w, say(v1alpha1.WorkloadDisruptionBudget, "the eviction of pod %s was refused (%.300v); add a replica, or loosen the budget", w.victim().Name, err))
	case isRefusal(err):
		p.refuse(w, say(v1alpha1.WorkloadRestartRefused, "the API server refuses its restart (%.300v); allow it, or restart the workload yourself", err))
	default:
		return false, err // The restart may have begun, so its turn stays taken.
	}
	return false, turns.store(ctx, before)
}

// isRefusal includes an internal error, since that is how a webhook that fails closed shows.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err)
}

// record writes the attempt, and in the same request the change of the template that causes
// a rollout. It fails if the workload has changed, so a stale cache cannot restart it twice.
func (p *pass) record(ctx context.Context, w *workload, next attempt) error {
	h := readHistory(w.meta)
	h.Causes[p.Cause] = next
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	var patch struct {
		Metadata metav1apply.ObjectMetaApplyConfiguration `json:"metadata"`
		Spec     struct {
			Template *corev1apply.PodTemplateSpecApplyConfiguration `json:"template"`
		} `json:"spec,omitzero"`
	}
	patch.Metadata.WithResourceVersion(w.meta.ResourceVersion).WithAnnotations(map[string]string{historyAnnotation: string(text)})
	marks := map[string]string{}
	if !w.evicts {
		marks[restartedAnnotation] = next.At.Format(time.RFC3339Nano)
	}
	if w.enlists {
		marks[linkerd.InjectAnnotation] = linkerd.Enabled
	}
	if len(marks) > 0 {
		patch.Spec.Template = corev1apply.PodTemplateSpec().WithAnnotations(marks)
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return w.patch(ctx, body)
}

func (p *pass) evict(ctx context.Context, w *workload) error {
	pod := w.victim()
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if p.Urgency == Emergency {
		return p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	}
	return p.client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &options,
	})
}
