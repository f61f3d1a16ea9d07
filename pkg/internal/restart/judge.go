package restart

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

var underWay = say(v1alpha1.WorkloadRestarting, "its pods are being replaced")

// judge returns why a workload is not to be restarted now, or nil if it is. It reads only the
// caches. What needs a person comes before what needs time, so that it shows while there is time.
func (p *pass) judge(w *workload) *verdict {
	switch {
	case len(w.wrong) == 0:
		return p.judgeLeaving(w)
	case w.obstacle != nil:
		return w.obstacle
	case w.replicas == 0 || w.meta.DeletionTimestamp != nil:
		return underWay
	}
	w.enlists = p.Enlist != nil && p.Enlist(w.newPod())
	// A StatefulSet's rollout would wait for ever on a pod that is not ready.
	w.evicts = w.Kind == kindReplicaSet || w.Kind == kindStatefulSet && !linkerd.Ready(w.victim())
	pods := p.count(w)
	return cmp.Or(p.judgeTemplate(w), p.judgeRollout(w, pods), p.judgeBudgets(w, pods), p.judgeEviction(w, pods), p.judgeHistory(w), p.judgeTime())
}

func (p *pass) judgeLeaving(w *workload) *verdict {
	first := slices.MinFunc(w.leaving, func(a, b *corev1.Pod) int {
		return cmp.Or(a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if p.at.Sub(first.DeletionTimestamp.Time) > p.Policy.Patience() {
		return say(v1alpha1.WorkloadStuckRollout, "pod %s does not finish terminating; check its finalizers, and whether its node is gone", first.Name)
	}
	return underWay
}

func (p *pass) judgeTemplate(w *workload) *verdict {
	pod := w.newPod()
	if _, byHand := linkerd.ProxyOf(pod); !byHand || p.Accept == nil || linkerd.Component(pod) != "" {
		return nil
	}
	if err := p.Accept(pod); err != nil {
		return say(v1alpha1.WorkloadHandInjected,
			"its template has a proxy of its own, which a restart would not change (%v); run linkerd inject on it again, best without --manual", err)
	}
	return nil
}

func (p *pass) judgeRollout(w *workload, pods census) *verdict {
	ours := readHistory(w.meta).Causes[p.Cause].Goal == p.Goal
	switch {
	case w.unobserved:
		return underWay
	case !w.rolling && !w.restartPending():
		return nil
	case p.Urgency == Emergency && (!ours || w.evicts):
		return nil // That rollout makes pods which cannot become ready.
	}
	return p.awaitPods(w, pods)
}

// judgeEviction lets a pod that serves go only once all the others do.
func (p *pass) judgeEviction(w *workload, pods census) *verdict {
	if w.evicts && linkerd.Ready(w.victim()) && !w.whole(pods) && p.Urgency != Emergency {
		return p.awaitPods(w, pods)
	}
	return nil
}

func (p *pass) awaitPods(w *workload, pods census) *verdict {
	if w.stuck(pods, p.at, p.Policy.Patience()) {
		return say(v1alpha1.WorkloadStuckRollout,
			"the replacement of its pods is stuck, with %d of %d ready; see why with kubectl describe, and mend or undo the change", pods.ready, w.replicas)
	}
	return underWay
}

func (p *pass) judgeHistory(w *workload) *verdict {
	last := p.lastAttempt(w)
	if last.Count == 0 || last.continues(w) {
		return nil
	}
	if p.at.Before(last.At.Add(p.backoff)) {
		return underWay // The caches may not show its outcome yet.
	}
	if last.Count >= mostAttempts {
		return p.giveUp(w, last)
	}
	if next := last.next(p.backoff); p.at.Before(next) {
		return say(v1alpha1.WorkloadBackingOff, "%d restarts have not cured it; the next is due at %s", last.Count, next.UTC().Format(time.RFC3339))
	}
	return nil
}

func (p *pass) giveUp(w *workload, last attempt) *verdict {
	if _, stored := readHistory(w.meta).Causes[p.Cause]; !stored {
		return say(v1alpha1.WorkloadGaveUp,
			"%d restarts have not cured it, and something undoes changes to it; delete its pods yourself, or have its operator restart it", last.Count)
	}
	delete(p.attempts, p.attemptKey(w)) // Whoever removes the annotation now does so on this advice.
	return say(v1alpha1.WorkloadGaveUp,
		"%d restarts have not cured it; find out why, then restart it yourself, or remove its annotation %s", last.Count, historyAnnotation)
}

func (p *pass) judgeTime() *verdict {
	if p.Hold != "" {
		return say(v1alpha1.WorkloadHeld, "%s", p.Hold)
	}
	if p.opens.After(p.at) {
		return say(v1alpha1.WorkloadOutsideWindow, "the maintenance window opens at %s", p.opens.Format(time.RFC3339))
	}
	return nil
}
