package workloadinjection

import (
	"context"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	trustlisters "lintel.dev/lintel/pkg/client/trust/listers/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/test/traffic"
)

// scene is a sound mesh, whose namespace shop is chosen.
type scene struct {
	injection  *v1alpha1.WorkloadInjection
	mesh       *v1alpha1.Mesh
	bundle     string
	namespaces []*corev1.Namespace
	// pods begins with the injector, the identity service and the destination service.
	pods []*corev1.Pod
}

func newScene(t *testing.T) *scene {
	anchor := traffic.NewAuthority(t).Issue(t)
	s := &scene{
		injection: &v1alpha1.WorkloadInjection{Spec: v1alpha1.WorkloadInjectionSpec{Namespaces: []string{"shop"}}},
		mesh:      &v1alpha1.Mesh{ObjectMeta: metav1.ObjectMeta{Name: "linkerd"}, Spec: v1alpha1.MeshSpec{Namespace: "mesh"}},
		bundle:    string(anchor.CertPEM),
	}
	s.mesh.Status.Bundle = &v1alpha1.BundleStatus{Anchors: []v1alpha1.CertificateStatus{{Fingerprint: pki.Fingerprint(anchor.Certificate)}}}
	s.mesh.Status.MarkTrue(v1alpha1.MeshIdentityReady)
	for _, name := range []string{"shop", "mesh", "home", "kube-system"} {
		s.namespaces = append(s.namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}}})
	}
	s.namespaces[0].Annotations[linkerd.InjectAnnotation] = linkerd.Enabled
	s.component(linkerd.Injector)
	s.component(linkerd.Identity)
	s.component(linkerd.Destination)
	return s
}

// pod adds one, with no proxy if it has no version.
func (s *scene) pod(name, version, bundle string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"app": name}, Annotations: map[string]string{}}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	if version != "" {
		pod.Labels[linkerd.ControlPlaneLabel], pod.Annotations[linkerd.ProxyVersionAnnotation] = "mesh", version
		pod.Spec.InitContainers = []corev1.Container{{Name: linkerd.ProxyContainer, Env: []corev1.EnvVar{{Name: linkerd.AnchorsVariable, Value: bundle}}}}
	}
	s.pods = append(s.pods, pod)
	return pod
}

func (s *scene) component(name string) *corev1.Pod {
	pod := s.pod(fmt.Sprint(name, len(s.pods)), "v2", s.bundle)
	pod.Namespace, pod.Labels[linkerd.ComponentLabel] = "mesh", name
	return pod
}

// obedient takes each pod for a workload, and restarts it unless it is held.
type obedient struct{}

func (obedient) OwnerOf(pod *corev1.Pod) (kind, name string) { return "Pod", pod.Name }

func (obedient) Restart(_ context.Context, request restart.Request) (report restart.Report, _ error) {
	for _, pod := range request.Pods {
		state := v1alpha1.WorkloadState{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, Reason: v1alpha1.WorkloadRestarting}
		switch {
		case request.Hold != "":
			state.Reason = v1alpha1.WorkloadHeld
		case request.Accept(pod) == nil:
			state.Reason = "NotWrong"
		case request.Enlist(pod):
			state.Reason = "Enlisted"
		case request.Urgency == restart.Pressing:
			state.Reason = "Pressing"
		}
		report.Workloads = append(report.Workloads, state)
	}
	return report, nil
}

func indexOf[T runtime.Object](t *testing.T, objects ...T) cache.Indexer {
	t.Helper()
	index := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for _, object := range objects {
		if err := index.Add(object); err != nil {
			t.Fatal(err)
		}
	}
	return index
}

// reconcile sums up a pass: Ready's reason, then NAME:PROBLEM:REASON for each workload, then +NAME for each annotated namespace.
func (s *scene) reconcile(t *testing.T) (summary string, events int) {
	t.Helper()
	client := fake.NewSimpleClientset(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "mesh", Name: linkerd.TrustRootsConfigMap}, Data: map[string]string{linkerd.BundleKey: s.bundle},
	})
	var annotated []string
	client.PrependReactor("patch", "namespaces", func(action clienttesting.Action) (bool, runtime.Object, error) {
		annotated = append(annotated, "+"+action.(clienttesting.PatchAction).GetName())
		return true, nil, nil
	})
	r := &reconciler{
		client: client, restarter: obedient{}, home: "home",
		meshes:     trustlisters.NewMeshLister(indexOf(t, s.mesh)),
		namespaces: corelisters.NewNamespaceLister(indexOf(t, s.namespaces...)),
		pods:       corelisters.NewPodLister(indexOf(t, s.pods...)),
	}
	recorder := record.NewFakeRecorder(100)
	err := r.ReconcileKind(controller.WithEventRecorder(t.Context(), recorder), s.injection)
	if requeued, _ := controller.IsRequeueKey(err); err != nil && !requeued {
		t.Fatal(err)
	}
	words := []string{"Ready"}
	if !s.injection.Status.IsReady() {
		words[0] = s.injection.Status.GetCondition(apis.ConditionReady).GetReason()
	}
	for _, w := range s.injection.Status.Workloads {
		words = append(words, fmt.Sprintf("%s:%s:%s", w.Name, w.Pods[0].Problem, w.Reason))
	}
	return strings.Join(slices.Concat(words, annotated), " "), len(recorder.Events)
}

func TestReconcile(t *testing.T) {
	other := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("other")}))
	unmeshed := func(s *scene) { s.pod("a", "", "") }
	unannotated := func(s *scene) { unmeshed(s); clear(s.namespaces[0].Annotations) }
	threeWrong := func(s *scene) { unmeshed(s); s.pod("b", "v1", s.bundle); s.pod("c", "v1", other) }
	recovering := func(s *scene) {
		s.mesh.Status.State, s.mesh.Status.Bundle.Since = v1alpha1.MeshRecovering, metav1.Unix(100, 0)
		for _, pod := range s.pods {
			pod.CreationTimestamp = metav1.Unix(101, 0)
		}
		unmeshed(s)
	}
	type counts = v1alpha1.PodCounts
	one, three := counts{NoProxy: 1}, counts{NoProxy: 1, OldProxy: 1, OldBundle: 1}

	for name, c := range map[string]struct {
		arrange func(*scene)
		want    string
		counts  counts
	}{
		"at rest":      {func(s *scene) { s.pod("a", "v2", s.bundle) }, "Ready", counts{Meshed: 1}},
		"each problem": {threeWrong, "Healing a:NoProxy:Restarting b:OldProxy:Restarting c:OldBundle:Restarting", three},
		"outside the window": {
			func(s *scene) { threeWrong(s); s.injection.Spec.HealOutsideWindow = true },
			"Blocked a:NoProxy:Pressing b:OldProxy:Restarting c:OldBundle:Restarting", three,
		},
		"during a rotation": {
			func(s *scene) { threeWrong(s); s.mesh.Status.Rotation = &v1alpha1.RotationStatus{} },
			"Healing a:NoProxy:Restarting b:OldProxy:Held c:OldBundle:Held", three,
		},
		"pinned by the namespace": {func(s *scene) {
			s.pod("a", "v1", s.bundle)
			s.namespaces[0].Annotations[linkerd.VersionOverrideAnnotation] = "v1"
		}, "Ready", counts{Meshed: 1}},
		"not ours to heal": {func(s *scene) {
			s.pod("opted-out", "", "").Annotations[linkerd.InjectAnnotation] = linkerd.Disabled
			s.pod("host", "", "").Spec.HostNetwork = true
			s.pod("foreign", "v1", other).Labels[linkerd.ControlPlaneLabel] = "elsewhere"
			s.pod("done", "", "").Status.Phase = corev1.PodSucceeded
			s.pod("leaving", "", "").DeletionTimestamp = new(metav1.Now())
			s.pod("unchosen", "", "").Namespace = "home"
		}, "Ready", counts{Exempt: 3}},
		"mistaken annotation": {func(s *scene) { s.pod("a", "", "").Annotations[linkerd.InjectAnnotation] = "true" }, "Blocked a:NoProxy:NotInjected", one},

		"annotates the namespace": {unannotated, "Healing a:NoProxy:Restarting +shop", one},
		"annotates the workload": {func(s *scene) {
			unannotated(s)
			s.pod("b", "", "")
			s.injection.Spec.PodSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "a"}}
		}, "Blocked a:NoProxy:Enlisted", one},
		"told not to annotate": {func(s *scene) { unannotated(s); s.injection.Spec.Annotate = new(false) }, "Blocked a:NoProxy:NotInjected", one},
		"spares what must outlive the mesh": {func(s *scene) {
			unannotated(s)
			s.pod("controller", "", "").Namespace = "home"
			s.injection.Spec = v1alpha1.WorkloadInjectionSpec{NamespaceSelector: &metav1.LabelSelector{}}
		}, "Healing a:NoProxy:Restarting +shop", counts{NoProxy: 1, Exempt: 4}},

		"suspended":        {func(s *scene) { unannotated(s); s.mesh.Spec.Suspend = true }, "Suspended a:NoProxy:Held", one},
		"injector down":    {func(s *scene) { unannotated(s); s.pods[0].Status.Conditions = nil }, "InjectorDown a:NoProxy:Held", one},
		"identity down":    {func(s *scene) { unmeshed(s); s.pods[1].Status.Conditions = nil }, "IdentityDown a:NoProxy:Held", one},
		"destination down": {func(s *scene) { unmeshed(s); s.pods[2].Status.Conditions = nil }, "DestinationDown a:NoProxy:Held", one},
		"two injectors": {func(s *scene) {
			unmeshed(s)
			s.component(linkerd.Injector).Annotations[linkerd.ProxyVersionAnnotation] = "v3"
		}, "InjectorUpgrading a:NoProxy:Held", one},
		"unsound certificates":     {func(s *scene) { unmeshed(s); s.mesh.Status.MarkFalse(v1alpha1.MeshIdentityReady, "Corrupt", "") }, "IdentityUnsound a:NoProxy:Held", one},
		"recovering control plane": {func(s *scene) { recovering(s); s.pods[1].CreationTimestamp = metav1.Unix(99, 0) }, "IdentityUnsound a:NoProxy:Held", one},
		"recovered control plane":  {recovering, "Healing a:NoProxy:Restarting", one},
		"edited bundle": {func(s *scene) {
			s.pod("a", "v2", s.bundle)
			s.bundle = string(traffic.NewAuthority(t).Issue(t).CertPEM)
		}, "BundleUnchecked a:OldBundle:Held", counts{OldBundle: 1}},

		"no Mesh":             {func(s *scene) { unmeshed(s); s.injection.Spec.Mesh = "other" }, "MeshNotFound", counts{}},
		"invalid":             {func(s *scene) { unmeshed(s); s.injection.Spec.Namespaces = nil }, "Invalid", counts{}},
		"missing namespace":   {func(s *scene) { s.injection.Spec.Namespaces = []string{"shopp"} }, "NamespaceUnusable", counts{}},
		"opted-out namespace": {func(s *scene) { s.namespaces[0].Annotations[linkerd.InjectAnnotation] = linkerd.Disabled }, "NamespaceUnusable", counts{}},
		"a spared namespace":  {func(s *scene) { s.injection.Spec.Namespaces = []string{"home"} }, "Ready", counts{}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			c.arrange(s)
			if got, _ := s.reconcile(t); got != c.want || s.injection.Status.Pods != c.counts {
				t.Errorf("Got %q with %+v, want %q with %+v", got, s.injection.Status.Pods, c.want, c.counts)
			}
		})
	}
}

func TestStatusAndEventsAreBounded(t *testing.T) {
	s := newScene(t)
	for i := range 50 {
		s.pod(fmt.Sprint("pod", i), "", "").Annotations[linkerd.InjectAnnotation] = "yes"
	}
	for _, want := range []int{restart.MostNamed, 0} {
		_, events := s.reconcile(t)
		if status := s.injection.Status; events != want || len(status.Workloads) != restart.MostNamed || status.BlockedWorkloads != 50 || status.PendingWorkloads != 50 {
			t.Fatalf("%d events, not %d, and the status %+v", events, want, status)
		}
	}
	s.pods = s.pods[:3]
	if got, events := s.reconcile(t); got != "Ready" || events != 1 {
		t.Errorf("With the pods gone: %q, and %d events", got, events)
	}
}
