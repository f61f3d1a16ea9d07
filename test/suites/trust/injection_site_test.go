//go:build linux && suite

package trust

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/test/await"
)

// idle fills in testdata/idle.yaml.
type idle struct{ Kind, Namespace, Name, Spec, Annotations string }

func injectionManifest(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: trust.lintel.dev/v1alpha1, kind: WorkloadInjection, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

// startIdle makes a namespace that does not ask for injection, and waits until it has that many ready pods.
func (s *injectionSite) startIdle(t *testing.T, namespace string, pods int, workloads ...idle) {
	t.Helper()
	s.MustKubectl(t, "create", "namespace", namespace)
	await.Until(t, "the namespace's ServiceAccount", func() error {
		_, err := s.Client.CoreV1().ServiceAccounts(namespace).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
	var manifests strings.Builder
	for _, workload := range workloads {
		workload.Namespace = namespace
		manifests.WriteString(render(t, "idle.yaml", workload))
	}
	s.Apply(t, manifests.String())
	await.Until(t, "the pods of "+namespace, func() error {
		if ready := len(slices.DeleteFunc(s.ListPods(t, namespace, ""), func(pod *corev1.Pod) bool { return !serves(pod) })); ready != pods {
			return fmt.Errorf("%d are ready, not %d", ready, pods)
		}
		return nil
	})
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// discard deletes a namespace and the WorkloadInjection of that name.
func (s *injectionSite) discard(t *testing.T, name string) {
	t.Helper()
	s.MustKubectl(t, "delete", "workloadinjection/"+name, "namespace/"+name, "--wait=false")
}

// awaitInjection waits for the reason of Ready, which is empty while that is true, and for workloads as NAME:REASON.
func (s *injectionSite) awaitInjection(t *testing.T, name, reason string, workloads ...string) (status v1alpha1.WorkloadInjectionStatus) {
	t.Helper()
	await.Until(t, fmt.Sprintf("WorkloadInjection %s to say %q of %v", name, reason, workloads), func() error {
		injection, err := s.trust.TrustV1alpha1().WorkloadInjections().Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		status = injection.Status
		var got []string
		for _, workload := range status.Workloads {
			got = append(got, workload.Name+":"+string(workload.Reason))
		}
		if status.IsReady() != (reason == "") || status.GetCondition(apis.ConditionReady).GetReason() != reason || !slices.Equal(got, workloads) {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
	return status
}

// awaitPodCounts waits until a WorkloadInjection is ready, with these counts.
func (s *injectionSite) awaitPodCounts(t *testing.T, name string, want v1alpha1.PodCounts) {
	t.Helper()
	await.Until(t, "the counts of "+name, func() error {
		if got := s.awaitInjection(t, name, "").Pods; got != want {
			return fmt.Errorf("they are %+v, not %+v", got, want)
		}
		return nil
	})
}

// restartsOf returns when a Deployment was restarted, by its ReplicaSets, of which each rollout adds one.
func (s *injectionSite) restartsOf(t *testing.T, namespace, deployment string) (times []time.Time) {
	t.Helper()
	sets, err := s.Client.AppsV1().ReplicaSets(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + deployment})
	if err != nil || len(sets.Items) == 0 {
		t.Fatalf("Deployment %s has no ReplicaSet: %v", deployment, err)
	}
	for _, set := range sets.Items {
		// The first one has no mark, and sorts first.
		at, _ := time.Parse(time.RFC3339Nano, set.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"])
		times = append(times, at)
	}
	slices.SortFunc(times, time.Time.Compare)
	return times[1:]
}

func (s *injectionSite) mustHaveRestarts(t *testing.T, namespace, deployment string, want int) {
	t.Helper()
	if got := len(s.restartsOf(t, namespace, deployment)); got != want {
		t.Errorf("Deployment %s was restarted %d times, not %d", deployment, got, want)
	}
}

// watchReady sees every change of an application's pods. Its result ends that, and returns the fewest that were ready at once.
func (s *injectionSite) watchReady(t *testing.T, namespace, app string) func() int {
	t.Helper()
	pods, options := s.Client.CoreV1().Pods(namespace), metav1.ListOptions{LabelSelector: "app=" + app}
	list, err := pods.List(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	options.ResourceVersion = list.ResourceVersion
	changes, err := pods.Watch(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	result := make(chan int, 1)
	go func() {
		ready := map[string]bool{}
		for _, pod := range list.Items {
			ready[pod.Name] = true
		}
		fewest := len(ready)
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok && change.Type != watch.Deleted && serves(pod) {
				ready[pod.Name] = true
			} else if ok {
				delete(ready, pod.Name)
			}
			fewest = min(fewest, len(ready))
		}
		result <- fewest
	}()
	return func() int {
		changes.Stop()
		return <-result
	}
}
