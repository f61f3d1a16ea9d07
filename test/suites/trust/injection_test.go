//go:build linux && suite

package trust

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/client/trust/clientset/versioned"
	"lintel.dev/lintel/test/await"
)

const firstBackoff = 300 * time.Millisecond

// injectionSite has one Mesh, and a WorkloadInjection for each namespace that a step makes.
type injectionSite struct {
	*site
	trust *versioned.Clientset
}

// TestInjection shares one cluster between its steps, which depend on their order.
func TestInjection(t *testing.T) {
	t.Parallel()
	s := &injectionSite{site: newSite(t, "LINTEL_RESTART_BACKOFF="+firstBackoff.String())}
	s.trust = versioned.NewForConfigOrDie(s.Config)
	inOrder(t, "mistakes are refused or reported", s.testMistakes)
	inOrder(t, "pods that started without a proxy are healed once the injector is back and the Mesh resumed", s.testReboot)
	inOrder(t, "the window, the limit and budgets hold, and what cannot be restarted is named", s.testPace)
	inOrder(t, "injection that keeps failing backs off and is given up, also across a crash", s.testNoLoop)
	inOrder(t, "an old bundle is replaced", s.testOldBundle)
	inOrder(t, "an old proxy is replaced with no failed call", s.testOldProxy)
}

func (s *injectionSite) testMistakes(t *testing.T) {
	if output, err := s.Kubectl(injectionManifest("bad", "namespaces: [kube-system]"), "create", "--filename=-"); err == nil || !strings.Contains(output, "spec.namespaces[0]") {
		t.Errorf("A namespace that is never injected got: %v\n%s", err, output)
	}
	s.Apply(t, injectionManifest("shop", "namespaces: [shop]"))
	s.awaitInjection(t, "shop", "MeshNotFound")
	s.Apply(t, linkerdManifests(t, linkerdOptions{}))
	s.createMesh(t, "rotation: {propagation: 2s}, restarts: {maxConcurrent: 10}")
	s.awaitControlPlane(t)
	s.awaitInjection(t, "shop", "NamespaceUnusable")
}

func (s *injectionSite) testReboot(t *testing.T) {
	s.MustKubectl(t, "--namespace="+meshNamespace, "scale", "deployment/linkerd-proxy-injector", "--replicas=0")
	s.AwaitRollout(t, meshNamespace, "linkerd-proxy-injector")
	s.Apply(t, render(t, "app.yaml", "shop"))
	s.startIdle(t, "kinds", 4,
		idle{Kind: "StatefulSet", Name: "stateful"}, idle{Kind: "DaemonSet", Name: "daemon"}, idle{Kind: "ReplicaSet", Name: "set"},
		idle{Kind: "Deployment", Name: "opted-out", Annotations: "linkerd.io/inject: disabled"})
	s.Apply(t, injectionManifest("kinds", "namespaces: [kinds]"))
	s.AwaitRollout(t, "shop", appDeployments...)
	unchanged := func(reason string) {
		t.Helper()
		status := s.awaitInjection(t, "shop", reason, "back:Held", "front:Held")
		s.awaitInjection(t, "kinds", reason, "daemon:Held", "set:Held", "stateful:Held")
		if status.Pods.NoProxy != 3 || len(status.Workloads[0].Pods) != 2 || status.Workloads[0].Pods[0].Problem != v1alpha1.PodNoProxy {
			t.Errorf("The status is %+v", status)
		}
		if all := s.MustKubectl(t, "get", "namespace/kinds", "--output=yaml"); strings.Contains(all, "linkerd.io/inject") {
			t.Errorf("The namespace was annotated:\n%s", all)
		}
		s.mustHaveRestarts(t, "shop", "back", 0)
	}
	unchanged("InjectorDown")
	s.awaitMetrics(t, `lintel_injection_ready\{injection="shop".*\} 0`, `lintel_injection_pods\{injection="shop".*state="no_proxy".*\} 3`)

	s.editMesh(t, "suspend: true")
	s.MustKubectl(t, "--namespace="+meshNamespace, "scale", "deployment/linkerd-proxy-injector", "--replicas=1")
	s.awaitControlPlane(t)
	unchanged("Suspended")

	s.editMesh(t, "suspend: false")
	s.awaitPodCounts(t, "shop", v1alpha1.PodCounts{Meshed: 3})
	s.awaitPodCounts(t, "kinds", v1alpha1.PodCounts{Meshed: 3, Exempt: 1})
	s.AwaitRollout(t, "shop", appDeployments...)
	s.forgetCalls(t)
	s.mustHaveRestarts(t, "shop", "back", 1)
	s.awaitEvent(t, "shop", "Restarting", "Deployment shop/back")
	s.awaitEvent(t, "kinds", "NamespaceAnnotated", "kinds")
	s.awaitMetrics(t, `lintel_injection_ready\{injection="shop".*\} 1`)
	s.discard(t, "kinds")
}

func (s *injectionSite) testPace(t *testing.T) {
	s.startIdle(t, "pace", 10,
		idle{Kind: "Pod", Name: "bare"}, idle{Kind: "Job", Name: "job"},
		idle{Kind: "DaemonSet", Name: "on-delete", Spec: "updateStrategy: {type: OnDelete}"},
		idle{Kind: "StatefulSet", Name: "guarded"},
		idle{Kind: "Deployment", Name: "paused"},
		idle{Kind: "Deployment", Name: "slow"},
		idle{Kind: "Deployment", Name: "tight", Spec: "replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 100%}}"},
		idle{Kind: "Deployment", Name: "unchosen"})
	s.MustKubectl(t, "--namespace=pace", "rollout", "pause", "deployment/paused")
	s.MustKubectl(t, "--namespace=pace", "patch", "deployment/slow", `--patch={"spec": {"minReadySeconds": 590}}`)
	s.MustKubectl(t, "--namespace=pace", "create", "poddisruptionbudget", "guarded", "--selector=app=guarded", "--min-available=1")
	s.MustKubectl(t, "--namespace=pace", "create", "poddisruptionbudget", "tight", "--selector=app=tight", "--min-available=2")
	s.MustKubectl(t, "annotate", "namespace/pace", "linkerd.io/inject=enabled")
	fewestReady := s.watchReady(t, "pace", "tight")

	s.editMesh(t, "restarts: {maxConcurrent: 1, "+closedWindow()+"}")
	s.Apply(t, injectionManifest("pace", "namespaces: [pace], podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [unchosen]}]}"))
	blocked := []string{"bare:BarePod", "guarded:DisruptionBudget", "job:Job", "on-delete:OnDelete", "paused:Paused"}
	s.awaitInjection(t, "pace", "Blocked", append(blocked, "slow:OutsideWindow", "tight:OutsideWindow")...)
	s.awaitEvent(t, "pace", "Paused", "kubectl rollout resume")
	s.awaitMetrics(t, `lintel_injection_blocked_workloads\{injection="pace".*\} 5`)
	s.mustHaveRestarts(t, "pace", "slow", 0)

	s.MustKubectl(t, "patch", "workloadinjection/pace", "--type=merge", `--patch={"spec": {"healOutsideWindow": true}}`)
	await.Until(t, "slow's new pod to be counted", func() error {
		if status := s.awaitInjection(t, "pace", "Blocked", append(blocked, "slow:Restarting", "tight:Queued")...); status.Pods.Meshed != 1 {
			return fmt.Errorf("the counts are %+v", status.Pods)
		}
		return nil
	})
	s.editMesh(t, "restarts: {maxConcurrent: 2, window: null}")
	s.awaitInjection(t, "pace", "Blocked", append(blocked, "slow:Restarting")...)
	if fewest := fewestReady(); fewest != 2 {
		t.Errorf("Of 3 pods under a budget of 2, the fewest that were ready was %d", fewest)
	}

	s.editMesh(t, "restarts: {maxConcurrent: 1, timeout: 1s}")
	s.MustKubectl(t, "--namespace=pace", "delete", "poddisruptionbudget/guarded")
	s.awaitInjection(t, "pace", "Blocked", "bare:BarePod", "job:Job", "on-delete:OnDelete", "paused:Paused", "slow:StuckRollout")
	s.mustHaveRestarts(t, "pace", "unchosen", 0)
	s.discard(t, "pace")
	s.editMesh(t, "restarts: {maxConcurrent: 10, timeout: null}")
}

func (s *injectionSite) testNoLoop(t *testing.T) {
	s.startIdle(t, "faulty", 1, idle{Kind: "Deployment", Name: "chosen"})
	s.MustKubectl(t, "annotate", "namespace/faulty", "test.lintel.dev/inject-dry-runs-only=true")
	s.Apply(t, injectionManifest("faulty", "namespaces: [faulty], podSelector: {matchLabels: {app: chosen}}"))
	s.awaitEvent(t, "faulty", "Restarting", "faulty/chosen")
	s.killController(t)
	s.awaitInjection(t, "faulty", "Blocked", "chosen:GaveUp")
	s.mustHaveRestarts(t, "faulty", "chosen", 5)
	restarts, least := s.restartsOf(t, "faulty", "chosen"), firstBackoff
	for i := 1; i < len(restarts); i, least = i+1, 3*least {
		if pause := restarts[i].Sub(restarts[i-1]); pause < least {
			t.Errorf("Restart %d came %v after the one before, and had to wait %v", i+1, pause, least)
		}
	}

	s.MustKubectl(t, "annotate", "namespace/faulty", "test.lintel.dev/inject-dry-runs-only-")
	s.MustKubectl(t, "--namespace=faulty", "annotate", "deployment/chosen", "trust.lintel.dev/restarts-")
	s.awaitPodCounts(t, "faulty", v1alpha1.PodCounts{Meshed: 1})
	if namespace := s.MustKubectl(t, "get", "namespace/faulty", "--output=yaml"); strings.Contains(namespace, "linkerd.io/inject") {
		t.Errorf("One workload was chosen, and its whole namespace was annotated:\n%s", namespace)
	}
	s.discard(t, "faulty")
}

func (s *injectionSite) testOldBundle(t *testing.T) {
	bundle := s.publishedBundle(t)
	s.editMesh(t, "suspend: true")
	other := bundle + newCredentials(t).Anchor
	s.publishByHand(t, other)
	await.Until(t, "a pod to get the other bundle", func() error {
		s.rollOut(t, "shop", "front")
		if got := s.ListPods(t, "shop", "app=front")[0].Spec.Containers[0].Env[0].Value; got != other {
			return fmt.Errorf("it has:\n%s", got)
		}
		return nil
	})
	s.publishByHand(t, bundle)
	await.Until(t, "the pod to be counted", func() error {
		if status := s.awaitInjection(t, "shop", "Suspended", "front:Held"); status.Pods != (v1alpha1.PodCounts{Meshed: 2, OldBundle: 1}) {
			return fmt.Errorf("the counts are %+v", status.Pods)
		}
		return nil
	})
	s.editMesh(t, "suspend: false")
	s.awaitPodCounts(t, "shop", v1alpha1.PodCounts{Meshed: 3})
	s.awaitEvent(t, "shop", "Restarting", "(OldBundle)")
	s.mustHaveRestarts(t, "shop", "back", 1)
}

func (s *injectionSite) testOldProxy(t *testing.T) {
	s.Apply(t, render(t, "idle.yaml", idle{Kind: "Deployment", Namespace: "shop", Name: "pinned", Annotations: "config.linkerd.io/proxy-version: v1"}))
	s.awaitPodCounts(t, "shop", v1alpha1.PodCounts{Meshed: 4})
	s.Apply(t, linkerdManifests(t, linkerdOptions{Version: "v2"}))
	s.awaitEvent(t, "shop", "Restarting", "(OldProxy)")
	await.Until(t, "the new proxy", func() error {
		for _, pod := range s.ListPods(t, "shop", "app!=pinned") {
			if version := pod.Annotations["linkerd.io/proxy-version"]; version != "v2" {
				return fmt.Errorf("pod %s has %q", pod.Name, version)
			}
		}
		return nil
	})
	s.awaitPodCounts(t, "shop", v1alpha1.PodCounts{Meshed: 4})
	s.mustHaveRestarts(t, "shop", "pinned", 0)
	s.mustHaveNoFailedCall(t)
	if log := s.controllerLog(); strings.Contains(log, "is forbidden") || strings.Contains(log, "panic") {
		t.Error("The controller was denied something, or panicked")
	}
}
