package restart

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clienttesting "k8s.io/client-go/testing"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

func TestOneWorkload(t *testing.T) {
	recreate := func(d *appsv1.Deployment) { d.Spec.Strategy.RollingUpdate = nil }
	stalled := func(d *appsv1.Deployment) {
		d.Status.Replicas = 1
		d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, LastUpdateTime: metav1.NewTime(monday)}}
	}
	never := func(b *policyv1.PodDisruptionBudget) { b.Spec.MaxUnavailable = new(intstr.FromString("0%")) }
	proxy := func(image string) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: linkerd.ProxyContainer, Image: image}}
		}
	}
	withPod := func(objects []runtime.Object, i int, change func(*corev1.Pod)) []runtime.Object {
		change(objects[i].(*corev1.Pod))
		return objects
	}
	unready := func(pod *corev1.Pod) { setReady(pod, false) }
	emergency := func(r *Request) { r.Urgency = Emergency }
	tonight := func(r *Request) {
		r.Policy.Window = &v1alpha1.MaintenanceWindow{Start: "22:00", Duration: metav1.Duration{Duration: time.Hour}}
	}

	for _, c := range []struct {
		name    string
		objects []runtime.Object
		change  func(*Request)
		want    string
		says    string
		evicts  string
	}{
		{name: "Deployment", objects: deployment("a", 2), want: "a:Restarting*"},
		{name: "StatefulSet", objects: statefulSet("a", 2), want: "a:Restarting*"},
		{name: "DaemonSet", objects: daemonSet("a"), want: "a:Restarting*"},
		{name: "ReplicaSet", objects: replicaSet("a", 2), want: "a:Restarting*", evicts: "a-0"},
		{name: "StatefulSet with an unready pod", objects: withPod(statefulSet("a", 2), 1, unready), want: "a:Restarting*", evicts: "a-1"},
		{name: "finished pod", objects: withPod(podsOf("a", 1, nil), 0, func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded })},
		{name: "terminating pod", objects: withPod(deployment("a", 1), 0, func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(monday)) }), want: "a:Restarting"},
		{name: "pod that never ends", objects: withPod(deployment("a", 1), 0, func(p *corev1.Pod) { p.DeletionTimestamp = &p.CreationTimestamp }),
			want: "a:StuckRollout", says: "pod a-0"},
		{name: "owner gone", objects: podsOf("a", 1, ownedBy("apps/v1", kindStatefulSet, "a")), want: "a:Queued"},

		{name: "bare pod", objects: podsOf("a", 1, nil), change: emergency, want: "a-0:BarePod", says: "create it anew"},
		{name: "Job", objects: podsOf("a", 2, ownedBy("batch/v1", "Job", "a")), want: "a:Job", says: "let it finish"},
		{name: "namesake of another group", objects: podsOf("a", 1, ownedBy("apps.example/v1", kindStatefulSet, "a")), want: "a:UnknownOwner", says: "apps.example/v1"},
		{name: "paused", objects: deployment("a", 1, func(d *appsv1.Deployment) { d.Spec.Paused = true }), change: tonight, want: "a:Paused", says: "rollout resume"},
		{name: "StatefulSet on delete", objects: statefulSet("a", 1, func(s *appsv1.StatefulSet) { s.Spec.UpdateStrategy.Type = "OnDelete" }), want: "a:OnDelete"},
		{name: "DaemonSet on delete", objects: daemonSet("a", func(d *appsv1.DaemonSet) { d.Spec.UpdateStrategy.Type = "OnDelete" }), want: "a:OnDelete"},
		{name: "partition", objects: statefulSet("a", 2, func(s *appsv1.StatefulSet) {
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
		}), want: "a:Partitioned"},
		{name: "injected by hand", objects: deployment("a", 1, proxy("old")), want: "a:HandInjected", says: "no new proxy"},
		{name: "injected by hand, and well", objects: deployment("a", 1, proxy("new")), want: "a:Restarting*"},
		{name: "control plane", objects: deployment("a", 1, proxy("old"), func(d *appsv1.Deployment) {
			d.Spec.Template.Labels[linkerd.ComponentLabel] = linkerd.Identity
		}), want: "a:Restarting*"},

		{name: "new spec", objects: deployment("a", 1, stalled, func(d *appsv1.Deployment) { d.Generation = 2 }), want: "a:Restarting"},
		{name: "stalled rollout", objects: deployment("a", 1, stalled), want: "a:StuckRollout"},
		{name: "silent rollout", objects: statefulSet("a", 2, func(s *appsv1.StatefulSet) { s.Status.Replicas = 2 }), want: "a:StuckRollout"},
		{name: "stalled rollout in an emergency", objects: deployment("a", 1, stalled), change: emergency, want: "a:Restarting*"},

		{name: "budget that a surge keeps", objects: slices.Concat(deployment("a", 1), budget("a", 0)), want: "a:Restarting*"},
		{name: "budget that allows the rollout", objects: slices.Concat(deployment("a", 8), budget("a", 2)), want: "a:Restarting*"},
		{name: "budget tighter than the rollout", objects: slices.Concat(deployment("a", 8), budget("a", 1)), want: "a:Restarting*", evicts: "a-0"},
		{name: "tight budget and a new template", objects: slices.Concat(deployment("a", 8), budget("a", 1)),
			change: func(r *Request) { r.Enlist = func(*corev1.Pod) bool { return true } }, want: "a:DisruptionBudget", says: "needs 2"},
		{name: "spent budget", objects: slices.Concat(statefulSet("a", 1), budget("a", 0)), want: "a:DisruptionBudget", says: "PodDisruptionBudget a allows 0"},
		{name: "spent budget, nothing ready", objects: slices.Concat(withPod(deployment("a", 1, recreate), 0, unready), budget("a", 0)), want: "a:Restarting*"},
		{name: "spent budget in an emergency", objects: slices.Concat(statefulSet("a", 1), budget("a", 0)), change: emergency, want: "a:Restarting*"},
		{name: "another's budget", objects: slices.Concat(statefulSet("a", 1), budget("b", 0)), want: "a:Restarting*"},
		{name: "budget of none", objects: slices.Concat(deployment("a", 1), budget("a", 0, never)), want: "a:DisruptionBudget", says: "never"},
		{name: "budget and Recreate", objects: slices.Concat(deployment("a", 3, recreate), budget("a", 2)), want: "a:DisruptionBudget", says: "needs 3"},
		{name: "budget that is about to recover", objects: slices.Concat(
			withPod(statefulSet("a", 2), 1, func(p *corev1.Pod) { p.CreationTimestamp.Time = monday }),
			budget("a", 0, func(b *policyv1.PodDisruptionBudget) { b.Status.CurrentHealthy, b.Status.ExpectedPods = 1, 2 }),
		), want: "a:Queued"},
		{name: "uncounted budget", objects: slices.Concat(statefulSet("a", 2), budget("a", 1, func(b *policyv1.PodDisruptionBudget) { b.Generation = 2 })), want: "a:Queued"},

		{name: "closed window", objects: deployment("a", 1), change: tonight, want: "a:OutsideWindow", says: "2030-01-07T22:00:00Z"},
		{name: "open window", objects: deployment("a", 1), change: func(r *Request) { tonight(r); r.Policy.Window.Start = "11:30" }, want: "a:Restarting*"},
		{name: "pressing", objects: deployment("a", 1), change: func(r *Request) { tonight(r); r.Urgency = Pressing }, want: "a:Restarting*"},
		{name: "broken window", objects: deployment("a", 1), change: func(r *Request) { tonight(r); r.Policy.Window.TimeZone = "Mars" }, want: "a:Held", says: "timeZone"},
		{name: "hold", objects: deployment("a", 1), change: func(r *Request) { r.Hold, r.Urgency = "not now", Emergency }, want: "a:Held", says: "not now"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.objects)
			request := w.request()
			if c.change != nil {
				c.change(&request)
			}
			report := w.expect(request, c.want)
			if c.says != "" && !strings.Contains(report.Workloads[0].Message, c.says) {
				t.Errorf("%q is missing from: %s", c.says, report.Workloads[0])
			}
			if got := strings.Join(w.evicted, " "); got != c.evicts {
				t.Errorf("Evicted %q, want %q", got, c.evicts)
			}
			if w.patches() != len(report.Started) {
				t.Errorf("%d patches for %d restarts", w.patches(), len(report.Started))
			}
			for _, action := range w.client.Actions() {
				if patch, ok := action.(clienttesting.PatchAction); ok && strings.Contains(string(patch.GetPatch()), restartedAnnotation) != (c.evicts == "") {
					t.Errorf("Evicting %q, it patched %s", c.evicts, patch.GetPatch())
				}
			}
		})
	}
}

// backoffMinutes are those of the five attempts, from a first wait of one minute.
var backoffMinutes = []int{0, 1, 4, 13, 40}

func TestBacksOffAndGivesUp(t *testing.T) {
	w := newWorld(t, deployment("a", 1))
	roll := func() { w.replace("a-0", "a-0", true) }
	if got := w.startsWithin(45*time.Minute, roll); !slices.Equal(got, backoffMinutes) {
		t.Errorf("Restarted in the minutes %d, want %d", got, backoffMinutes)
	}
	w.expect(w.request(), "a:GaveUp")

	rotation := func(goal string) Request {
		request := w.request()
		request.Cause, request.Goal = Rotation, goal
		return request
	}
	w.expect(rotation("other"), "a:Restarting*")
	roll()
	w.now = w.now.Add(3 * time.Hour)
	w.expect(w.request(), "a:GaveUp")
	w.expect(rotation("next"), "a:Restarting*")

	roll() // Hours after the last attempt, this is a new incident.
	w.expect(w.request(), "a:Restarting*")
}

func TestWipedHistoryIsNoLoop(t *testing.T) {
	w := newWorld(t, deployment("a", 1))
	w.memory = map[attemptKey]attempt{}
	operators := w.deployment("a")
	if got := w.startsWithin(3*time.Hour, func() { w.update(operators) }); !slices.Equal(got, backoffMinutes) {
		t.Errorf("Restarted in the minutes %d, want %d", got, backoffMinutes)
	}
	if state := w.expect(w.request(), "a:GaveUp").Workloads[0]; !strings.Contains(state.Message, "undoes") {
		t.Errorf("It says: %s", state)
	}
}

func TestRemovingTheHistoryAllowsMore(t *testing.T) {
	w := newWorld(t, deployment("a", 1))
	w.memory = map[attemptKey]attempt{}
	w.startsWithin(time.Hour, func() { w.replace("a-0", "a-0", true) })
	w.expect(w.request(), "a:GaveUp")
	d := w.deployment("a")
	delete(d.Annotations, historyAnnotation)
	w.update(d)
	w.expect(w.request(), "a:Restarting*")
}

func TestPodThatTheRolloutTookCostsNoRestart(t *testing.T) {
	w := newWorld(t, deployment("a", 1))
	behind := w.request()
	w.expect(behind, "a:Restarting*")
	w.replace("a-0", "a-1", true)
	w.now = w.now.Add(5 * time.Minute)
	w.expect(behind, "a:Restarting")
}

func TestStoredHistory(t *testing.T) {
	for stored, want := range map[string]string{
		`{"version":1,"causes":{"injection":{"goal":"goal","count":3,"at":"2030-01-07T11:55:00Z"}}}`:            "a:BackingOff",
		`{"version":2,"causes":{"injection":{"goal":"goal","count":5,"at":"2030-01-07T11:55:00Z","more":[1]}}}`: "a:GaveUp",
		`{"causes": 7`: "a:Restarting*",
	} {
		w := newWorld(t, deployment("a", 1, func(d *appsv1.Deployment) { d.Annotations = map[string]string{historyAnnotation: stored} }))
		w.expect(w.request(), want)
	}
}

func TestLimitHoldsAcrossCauses(t *testing.T) {
	w := newWorld(t, deployment("a", 1), deployment("b", 1), deployment("c", 1), deployment("d", 1))
	limited := func(cause Cause, names ...string) Request {
		request := w.request(names...)
		request.Cause, request.Policy.MaxConcurrent = cause, 2
		return request
	}
	w.expect(limited(Injection, "a"), "a:Restarting*")
	w.setRolling("a", true)
	w.expect(limited(Rotation), "a:Restarting b:Restarting* c:Queued d:Queued")
	w.setRolling("b", true)
	w.expect(limited(Injection, "c", "d"), "c:Queued d:Queued")

	w.setRolling("a", false)
	w.replace("a-0", "a-1", false)
	w.expect(limited(Injection, "c", "d"), "c:Queued d:Queued")
	w.replace("a-1", "a-1", true)
	w.now = w.now.Add(5 * time.Minute)
	w.expect(limited(Injection, "c", "d"), "c:Restarting* d:Queued")
	w.setRolling("c", true)

	w.now = w.now.Add(6 * time.Minute)
	w.expect(limited(Injection, "b", "c", "d"), "b:StuckRollout c:Restarting d:Restarting*")
}

func TestStaleCacheKeepsTheLimit(t *testing.T) {
	w := newWorld(t, deployment("a", 1), deployment("b", 1))
	behind := w.restarter()
	w.expect(w.request("a"), "a:Restarting*")
	for _, c := range []struct {
		after time.Duration
		want  int
	}{{0, 0}, {unusedTurnLasts, 1}} {
		w.now = monday.Add(c.after)
		if report, err := behind.Restart(t.Context(), w.request("b")); err != nil || len(report.Started) != c.want {
			t.Errorf("After %v: %v, %v", c.after, report, err)
		}
	}
}

func TestLostTurnRestartsNothing(t *testing.T) {
	w := newWorld(t, deployment("a", 1))
	w.client.PrependReactor("update", "leases", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewConflict(action.GetResource().GroupResource(), turnsLease, errors.New("changed"))
	})
	w.expect(w.request(), "a:Queued")
	if w.patches() > 0 {
		t.Error("It was restarted without a turn")
	}
}

func TestSharedBudgetTakesOneAtATime(t *testing.T) {
	w := newWorld(t, statefulSet("a", 2), statefulSet("b", 2), budget("all", 1, func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector = &metav1.LabelSelector{} }))
	request := w.request()
	request.Policy.MaxConcurrent = 2
	w.expect(request, "a:Restarting* b:Queued")
}

func TestBudgetOnAddedLabelsIsShared(t *testing.T) {
	a, b := statefulSet("a", 2), statefulSet("b", 2)
	a[0].(*corev1.Pod).Labels["role"], b[0].(*corev1.Pod).Labels["role"] = "primary", "primary"
	w := newWorld(t, a, b, budget("primaries", 1, func(b *policyv1.PodDisruptionBudget) {
		b.Spec.Selector.MatchLabels = map[string]string{"role": "primary"}
	}))
	first, second := w.request("a"), w.request("b")
	second.Policy.MaxConcurrent = 2
	w.expect(first, "a:Restarting*")
	w.replace("a-1", "a-1", false)
	w.expect(second, "b:Queued")
}

func TestEvictsEachPodOnce(t *testing.T) {
	w := newWorld(t, replicaSet("a", 2))
	w.expect(w.request(), "a:Restarting*")
	w.expect(w.request(), "a:Restarting") // The cache still has the pod.
	w.replace("a-0", "b-0", false)
	old := w.request()
	old.Pods = old.Pods[:1]
	w.expect(old, "a:Restarting")
	w.replace("b-0", "b-0", true)
	w.expect(w.request(), "a:Restarting")
	w.replace("a-1", "b-1", true)
	w.expect(w.request(), "a:Restarting")
	if want := []string{"a-0", "a-0", "a-1"}; !slices.Equal(w.evicted, want) {
		t.Errorf("Evicted %v, want %v", w.evicted, want)
	}
	w.now = w.now.Add(time.Minute)
	w.expect(w.request(), "a:Restarting*")
}

func TestInjectorDownCostsNoRestart(t *testing.T) {
	w := newWorld(t, deployment("a", 1))
	w.injectorDown = true
	w.expect(w.request(), "a:NotInjected")
	if w.patches() > 0 {
		t.Error("It was restarted")
	}
	w.injectorDown = false
	w.expect(w.request(), "a:Restarting*")
}

func TestRefusalHoldsUpNoOther(t *testing.T) {
	forbidden := func(text string) error { return apierrors.NewForbidden(corev1.Resource("pods"), "a", errors.New(text)) }
	for _, c := range []struct {
		verb, resource, subresource string
		err                         error
		want                        string
	}{
		{"create", "pods", "", forbidden("violates PodSecurity"), "a:NewPodRefused b:Restarting*"},
		{"create", "pods", "", forbidden("exceeded quota: pods"), "a:Restarting* b:Queued"},
		{"patch", "replicasets", "", forbidden("denied by policy"), "a:RestartRefused b:Restarting*"},
		{"create", "pods", "eviction", apierrors.NewTooManyRequests("budget", 0), "a:DisruptionBudget b:Restarting*"},
	} {
		w := newWorld(t, replicaSet("a", 1), deployment("b", 1))
		refused := false
		w.client.PrependReactor(c.verb, c.resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
			refuse := !refused && action.GetSubresource() == c.subresource
			refused = refused || refuse
			return refuse, nil, c.err
		})
		w.expect(w.request(), c.want)
	}
}

func TestManyRefusalsStarveNoOther(t *testing.T) {
	objects := deployment("last", 1)
	for i := range mostTries {
		objects = append(objects, deployment(fmt.Sprint("a", i), 1)...)
	}
	w := newWorld(t, objects)
	r, request := w.restarter(), w.request()
	request.Accept = func(pod *corev1.Pod) error {
		return map[bool]error{true: errors.New("no")}[pod.Labels["app"] != "last"]
	}
	for want := range 2 {
		report, err := r.Restart(t.Context(), request)
		if err != nil || len(report.Started) != want || len(report.Blocked()) != mostTries || len(report.Named()) != MostNamed {
			t.Fatalf("Call %d: %v, %v", want+1, report, err)
		}
		w.now = w.now.Add(time.Minute)
	}
}
