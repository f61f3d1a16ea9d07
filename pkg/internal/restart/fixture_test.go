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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"lintel.dev/lintel/pkg/internal/linkerd"
)

const shop = "shop"

// monday is noon, when each world begins.
var monday = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC)

// world is a cluster in which nothing moves unless the test moves it.
type world struct {
	t      testing.TB
	client *fake.Clientset
	now    time.Time
	// injectorDown has dry runs come back with no proxy.
	injectorDown bool
	// evicted has the pods whose eviction was asked for.
	evicted []string
	// memory, if set, outlasts each Restarter, as in a controller that does not crash.
	memory map[attemptKey]attempt
}

func newWorld(t testing.TB, objects ...[]runtime.Object) *world {
	w := &world{t: t, client: fake.NewSimpleClientset(slices.Concat(objects...)...), now: monday}
	w.client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		create := action.(clienttesting.CreateActionImpl)
		if eviction, ok := create.Object.(*policyv1.Eviction); ok {
			w.evicted = append(w.evicted, eviction.Name)
			return true, nil, nil
		}
		if len(create.CreateOptions.DryRun) == 0 {
			t.Error("A pod was created in earnest")
		}
		pod := create.Object.(*corev1.Pod)
		if !w.injectorDown {
			pod.Spec.InitContainers = []corev1.Container{{Name: linkerd.ProxyContainer, Image: "new"}}
		}
		return true, pod, nil
	})
	return w
}

// restarter is a new one each time, as after a crash, with current caches.
func (w *world) restarter() *Restarter {
	w.t.Helper()
	caches := informers.NewSharedInformerFactory(w.client, 0)
	r := newRestarter(w.client, caches, "home", time.Minute)
	r.now = func() time.Time { return w.now }
	if w.memory != nil {
		r.attempts = w.memory
	}
	apps := appsv1.SchemeGroupVersion
	for kind, version := range map[string]schema.GroupVersion{
		"Pod": corev1.SchemeGroupVersion, "PodDisruptionBudget": policyv1.SchemeGroupVersion,
		kindDeployment: apps, kindReplicaSet: apps, kindStatefulSet: apps, kindDaemonSet: apps,
	} {
		resource := version.WithResource(strings.ToLower(kind) + "s")
		list, err := w.client.Tracker().List(resource, version.WithKind(kind), shop)
		w.must(err)
		informer, err := caches.ForResource(resource)
		w.must(err)
		w.must(meta.EachListItem(list, func(object runtime.Object) error { return informer.Informer().GetStore().Add(object) }))
	}
	return r
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// request asks for the pods of the named workloads, or of all.
func (w *world) request(names ...string) Request {
	pods, err := w.client.CoreV1().Pods(shop).List(w.t.Context(), metav1.ListOptions{})
	w.must(err)
	request := Request{Cause: Injection, Goal: "goal", Accept: func(pod *corev1.Pod) error {
		if !slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Image == "new" }) {
			return errors.New("no new proxy")
		}
		return nil
	}}
	for _, pod := range pods.Items {
		if len(names) == 0 || slices.Contains(names, pod.Labels["app"]) {
			request.Pods = append(request.Pods, &pod)
		}
	}
	return request
}

// expect makes one call, and compares "NAME:REASON ..." with a star after each workload that the call started.
func (w *world) expect(request Request, want string) Report {
	w.t.Helper()
	report, err := w.restarter().Restart(w.t.Context(), request)
	w.must(err)
	var got []string
	for _, state := range report.Workloads {
		got = append(got, state.Name+":"+string(state.Reason)+map[bool]string{true: "*"}[slices.Contains(report.Started, state)])
	}
	if strings.Join(got, " ") != want {
		w.t.Fatalf("Got %q, want %q: %v", got, want, report.Workloads)
	}
	return report
}

func (w *world) deployment(name string) *appsv1.Deployment {
	d, err := w.client.AppsV1().Deployments(shop).Get(w.t.Context(), name, metav1.GetOptions{})
	w.must(err)
	return d
}

func (w *world) update(d *appsv1.Deployment) {
	_, err := w.client.AppsV1().Deployments(shop).Update(w.t.Context(), d, metav1.UpdateOptions{})
	w.must(err)
}

// startsWithin calls each minute, has react follow each restart, and returns their minutes.
func (w *world) startsWithin(period time.Duration, react func()) (minutes []int) {
	for ; w.now.Sub(monday) < period; w.now = w.now.Add(time.Minute) {
		report, err := w.restarter().Restart(w.t.Context(), w.request())
		w.must(err)
		if len(report.Started) > 0 {
			minutes = append(minutes, int(w.now.Sub(monday).Minutes()))
			react()
		}
	}
	return minutes
}

// setRolling gives a Deployment pods of an older template, or takes them away.
func (w *world) setRolling(name string, rolling bool) {
	d := w.deployment(name)
	d.Status.Replicas = d.Status.UpdatedReplicas + map[bool]int32{true: 1}[rolling]
	w.update(d)
}

// replace puts a new pod in the place of an old one.
func (w *world) replace(old, name string, ready bool) {
	pods := w.client.CoreV1().Pods(shop)
	pod, err := pods.Get(w.t.Context(), old, metav1.GetOptions{})
	w.must(err)
	w.must(pods.Delete(w.t.Context(), old, metav1.DeleteOptions{}))
	pod.Name, pod.UID, pod.CreationTimestamp = name, types.UID(name), metav1.NewTime(w.now)
	if d, err := w.client.AppsV1().Deployments(shop).Get(w.t.Context(), pod.Labels["app"], metav1.GetOptions{}); err == nil {
		pod.Annotations = d.Spec.Template.Annotations
	}
	setReady(pod, ready)
	w.must(w.client.Tracker().Add(pod))
}

func (w *world) patches() (count int) {
	for _, action := range w.client.Actions() {
		if action.GetVerb() == "patch" {
			count++
		}
	}
	return count
}

func setReady(pod *corev1.Pod, ready bool) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: map[bool]corev1.ConditionStatus{true: "True", false: "False"}[ready]}}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: shop, Name: name, UID: types.UID(name), Labels: map[string]string{"app": name}, CreationTimestamp: metav1.NewTime(monday.Add(-24 * time.Hour)),
	}
}

func ownedBy(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true)}}
}

func podsOf(app string, count int32, owners []metav1.OwnerReference) (pods []runtime.Object) {
	for i := range count {
		pod := &corev1.Pod{ObjectMeta: named(fmt.Sprint(app, "-", i))}
		pod.Labels["app"], pod.OwnerReferences = app, owners
		setReady(pod, true)
		pods = append(pods, pod)
	}
	return pods
}

func selecting(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: named(name).Labels}
}

func templateOf(name string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: named(name).Labels}}
}

func changed[T any](object *T, changes []func(*T)) *T {
	for _, change := range changes {
		change(object)
	}
	return object
}

// deployment has the default strategy, which takes down a quarter of the pods, rounded down.
func deployment(name string, replicas int32, changes ...func(*appsv1.Deployment)) []runtime.Object {
	quarter := new(intstr.FromString("25%"))
	set := &appsv1.ReplicaSet{ObjectMeta: named(name + "-set")}
	set.OwnerReferences = ownedBy("apps/v1", kindDeployment, name)
	return append(podsOf(name, replicas, ownedBy("apps/v1", kindReplicaSet, set.Name)), set, changed(&appsv1.Deployment{
		ObjectMeta: named(name),
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: selecting(name), Template: templateOf(name),
			Strategy: appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: quarter, MaxUnavailable: quarter}},
		},
	}, changes))
}

func statefulSet(name string, replicas int32, changes ...func(*appsv1.StatefulSet)) []runtime.Object {
	return append(podsOf(name, replicas, ownedBy("apps/v1", kindStatefulSet, name)), changed(&appsv1.StatefulSet{
		ObjectMeta: named(name), Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selecting(name), Template: templateOf(name)},
	}, changes))
}

func daemonSet(name string, changes ...func(*appsv1.DaemonSet)) []runtime.Object {
	return append(podsOf(name, 1, ownedBy("apps/v1", kindDaemonSet, name)), changed(&appsv1.DaemonSet{
		ObjectMeta: named(name), Spec: appsv1.DaemonSetSpec{Selector: selecting(name), Template: templateOf(name)},
		Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 1},
	}, changes))
}

func replicaSet(name string, replicas int32) []runtime.Object {
	return append(podsOf(name, replicas, ownedBy("apps/v1", kindReplicaSet, name)), &appsv1.ReplicaSet{
		ObjectMeta: named(name), Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selecting(name), Template: templateOf(name)},
	})
}

func budget(name string, allowed int32, changes ...func(*policyv1.PodDisruptionBudget)) []runtime.Object {
	return []runtime.Object{changed(&policyv1.PodDisruptionBudget{
		ObjectMeta: named(name),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selecting(name), MinAvailable: new(intstr.FromInt32(1))},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed},
	}, changes)}
}
