package site

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/reconciler/site/resources"
)

// lease is renewed by a clock that is decades behind, and asks for an hour's patience.
func lease(renewal int64, problem string) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "n", Annotations: map[string]string{identity.ProblemAnnotation: problem}},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(time.Unix(renewal, 0))), LeaseDurationSeconds: new(int32(3600))},
	}
}

func TestHeartbeats(t *testing.T) {
	h, now := &heartbeats{pulses: map[string]pulse{}}, time.Now()
	if h.observe(lease(1, ""), false, now); h.of("n", now).heard {
		t.Error("A Lease from before the hub's start counts as a heartbeat")
	}
	if h.observe(lease(1, ""), true, now) || h.of("n", now).heard {
		t.Error("A Lease that is listed again counts as a heartbeat")
	}
	if !h.observe(lease(2, ""), true, now) || !h.of("n", now).heard {
		t.Error("The first heartbeat is no news")
	}
	if h.observe(lease(3, ""), true, now) {
		t.Error("The second heartbeat costs a reconcile")
	}
	if p := h.of("n", now); p.overdue(now.Add(30*time.Second)) || !p.overdue(now.Add(40*time.Second-2*sweepPeriod)) {
		t.Errorf("A patience of %v allows for no lost heartbeat, or leaves no time to say Unknown within 40 s", p.patience)
	}
	if now = now.Add(time.Minute); !h.observe(lease(4, ""), true, now) {
		t.Error("A heartbeat after a silence is no news")
	}
	if !h.observe(lease(5, strings.Repeat("x", 1<<16)), true, now) || len(h.of("n", now).problem) != maxProblem {
		t.Error("A long problem is no news, or is kept whole")
	}
	now = now.Add(time.Minute)
	if h.excuse("n", now); h.of("n", now).overdue(now) || h.of("n", now).heard {
		t.Error("An outage of the hub's own counts as silence, or as a heartbeat")
	}
}

func TestAfterAnOutageEverySiteHasTimeToTryAgain(t *testing.T) {
	const longestRetry = 15 * time.Second
	for age := time.Duration(0); age < 2*maxPatience; age += time.Second {
		h, now := &heartbeats{pulses: map[string]pulse{}}, time.Now()
		h.observe(lease(1, ""), true, now.Add(-age))
		h.excuseLate(now)
		p := h.of("n", now)
		if p.overdue(now.Add(longestRetry)) || !p.overdue(now.Add(maxPatience+time.Second)) {
			t.Errorf("A site last heard %v ago is due in %v", age, p.patience-now.Sub(p.since))
		}
		if age > maxPatience && p.heard || age <= longestRetry && !p.heard {
			t.Errorf("A site last heard %v ago counts as heard: %v", age, p.heard)
		}
	}
}

func TestOnlyWhatASiteLeftIsStray(t *testing.T) {
	owner := &v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "0a1b2c3d-1"}}
	successor, revoked := owner.DeepCopy(), owner.DeepCopy()
	successor.UID, revoked.Spec.Revoked = "ffffffff-1", true
	for _, made := range []metav1.Object{
		resources.MakeNamespace(owner), resources.MakeClusterRole(owner), resources.MakeClusterRoleBinding(owner), resources.MakeRoleBinding(owner),
	} {
		if isStray(made, owner) || !isStray(made, nil) || !isStray(made, successor) || !isStray(made, revoked) {
			t.Errorf("%T is misjudged", made)
		}
	}
	if isStray(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{v1alpha1.SiteLabel: "a"}}}, nil) {
		t.Error("A namespace that merely has the label would be deleted")
	}
}
