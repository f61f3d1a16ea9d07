//go:build linux && suite

package trust

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

var rotationSteps = []v1alpha1.RotationStep{v1alpha1.StepDistributing, v1alpha1.StepSwitching, v1alpha1.StepRenewingLeaves, v1alpha1.StepDropping}

// TestRotation follows a mesh that Linkerd's command line installed, whose root key is gone. Its pods call each other throughout.
func TestRotation(t *testing.T) {
	t.Parallel()
	s := newSite(t, quickPasses)
	original, _ := agedCredentials(t, 150*day)
	s.Apply(t, linkerdManifests(t, linkerdOptions{Credentials: original, LeafLifetime: 45 * time.Second}))
	s.awaitControlPlane(t)
	s.startApp(t)

	inOrder(t, "adoption touches nothing", func(t *testing.T) {
		before := s.versions(t)
		s.createMesh(t, "rotation: {propagation: 4s}, restarts: {maxConcurrent: 3}")
		s.awaitState(t, v1alpha1.MeshReady)
		s.awaitEvent(t, meshName, "Adopted", "without its key")
		s.awaitPasses(t)
		after := s.versions(t)
		delete(after, "Secret/"+keyringSecret)
		mustBeUnchanged(t, before, after)
		s.lintelMustSay(t, "trust status", 0, "Ready", "anchor", "issuer", "policy-validator")
	})
	inOrder(t, "a corrupt object is reported and not overwritten", s.testCorruption)
	inOrder(t, "a suspended Mesh changes nothing", s.testSuspension)
	inOrder(t, "a window and a bare pod hold the first step", s.testObstacles)
	inOrder(t, "no call fails and no key is lost, with a crash in each step", s.testCrashes)
	inOrder(t, "the same check fails when the steps are out of order", s.testDisorder)
}

func mustBeUnchanged(t *testing.T, before, after map[string]string) {
	t.Helper()
	if diff := cmp.Diff(before, after); diff != "" || len(before) < 10 {
		t.Fatalf("Of %d objects, these were written (-before, +after):\n%s", len(before), diff)
	}
}

func (s *site) testCorruption(t *testing.T) {
	stranger := newCredentials(t).Issuer
	for _, test := range []struct {
		secret, key, value string
		condition          apis.ConditionType
	}{
		{issuerSecret, "crt.pem", stranger.Certificate[:300], v1alpha1.MeshIdentityReady},
		{keyringSecret, "tls.key", stranger.Key, v1alpha1.MeshIdentityReady},
		{"linkerd-sp-validator-k8s-tls", "tls.key", stranger.Key, v1alpha1.MeshWebhooksReady},
	} {
		sound := s.meshSecret(t, test.secret).Data[test.key]
		s.patchMeshSecret(t, test.secret, map[string][]byte{test.key: []byte(test.value)})
		before := s.versions(t)
		s.awaitFault(t, test.condition, "Corrupt", "Secret linkerd/"+test.secret)
		s.awaitEvent(t, meshName, "Corrupt", test.secret)
		s.awaitPasses(t)
		mustBeUnchanged(t, before, s.versions(t))
		if test.secret == issuerSecret {
			s.lintelMustSay(t, "trust rotate", 2, "has a fault", "crt.pem")
		}
		s.patchMeshSecret(t, test.secret, map[string][]byte{test.key: sound})
		s.awaitState(t, v1alpha1.MeshReady)
	}
	told := s.controllerLog() + s.MustKubectl(t, "get", "events", "--all-namespaces", "--output=yaml")
	if strings.Contains(told, strings.Split(stranger.Key, "\n")[1]) {
		t.Error("A key is in the log or in an event")
	}
}

func (s *site) testSuspension(t *testing.T) {
	// This makes the anchor due.
	s.editMesh(t, "suspend: true, anchor: {renewBefore: 5800h}")
	s.MustKubectl(t, "patch", "validatingwebhookconfiguration", "linkerd-sp-validator-webhook-config", "--type=json",
		`--patch=[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`)
	before := s.versions(t)
	s.lintelMustSay(t, "trust rotate", 2, "is suspended")
	s.lintelMustSay(t, "trust rotate --force", 0, "Asked Mesh linkerd")
	s.awaitPasses(t)
	s.awaitState(t, v1alpha1.MeshSuspended)
	s.awaitMetrics(t, `lintel_mesh_suspended\{.*\} 1`)
	mustBeUnchanged(t, before, s.versions(t))

	s.Apply(t, `---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: by-hand}, spec: {serviceAccountName: front, containers: [
  {name: idle, image: images.example/app, args: [app]}]}}`)
	s.editMesh(t, "suspend: false, restarts: {"+closedWindow()+"}")
	s.awaitEvent(t, meshName, "RotationStarted", "AnchorDue")
	s.awaitControlPlane(t)
}

func (s *site) testObstacles(t *testing.T) {
	s.awaitMesh(t, "the window to hold the restarts", func(status *v1alpha1.MeshStatus) bool {
		return len(status.Workloads) == len(controlPlane) && status.Workloads[0].Reason == v1alpha1.WorkloadOutsideWindow
	})
	before := s.versions(t)
	s.awaitPasses(t)
	mustBeUnchanged(t, before, s.versions(t))

	s.editMesh(t, "restarts: {window: null}")
	s.awaitFault(t, v1alpha1.MeshUnblocked, "BarePod", "Pod shop/by-hand")
	s.awaitMesh(t, "all other pods to be replaced", func(status *v1alpha1.MeshStatus) bool { return status.Rotation.PendingPods == 1 })
	s.awaitPasses(t)
	if issuer := "Secret/" + issuerSecret; s.versions(t)[issuer] != before[issuer] {
		t.Error("The issuer was switched")
	}
	s.lintelMustSay(t, "trust status", 1, "Blocked", "Distributing", "Pod shop/by-hand", "also trusted")
	var report struct {
		Meshes []struct{ Status v1alpha1.MeshStatus }
	}
	if output, _ := s.lintel(t, "trust", "status", "-o", "json"); json.Unmarshal([]byte(output), &report) != nil || report.Meshes[0].Status.BlockedWorkloads != 1 {
		t.Errorf("The report is %s", output)
	}

	rules, err := os.ReadFile(filepath.Join(program.Root(t), "config/trust/monitoring/alerts.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s.awaitMetrics(t, append(regexp.MustCompile(`lintel_mesh_\w+`).FindAllString(string(rules), -1),
		`lintel_mesh_ready\{.*\} 0`, `lintel_mesh_blocked_workloads\{.*\} 1`, `lintel_mesh_certificate_expiry_timestamp_seconds\{certificate="sp-validator"`)...)
}

// awaitMetrics waits for a line that starts with each pattern.
func (s *site) awaitMetrics(t *testing.T, patterns ...string) {
	t.Helper()
	client := s.node.ClientIn(t, s.controllerPods(t)[0])
	await.Until(t, "the controller's metrics", func() error {
		response, err := client.Get("http://127.0.0.1:10254/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)^" + pattern).Match(text) {
				return fmt.Errorf("no %s among %s", pattern, regexp.MustCompile("(?m)^lintel_.*\n").FindAll(text, -1))
			}
		}
		return err
	})
}

// testCrashes holds each step until the controller has been killed in it.
func (s *site) testCrashes(t *testing.T) {
	anchor := s.meshSecret(t, keyringSecret).Data
	s.MustKubectl(t, "--namespace="+meshNamespace, "rollout", "pause", "deployment/linkerd-identity")
	s.MustKubectl(t, "--namespace=shop", "rollout", "pause", "deployment/front")
	releases := map[v1alpha1.RotationStep]string{
		v1alpha1.StepDistributing: "--namespace=shop delete pod by-hand --wait=false",
		v1alpha1.StepSwitching:    "--namespace=linkerd rollout resume deployment/linkerd-identity",
		v1alpha1.StepDropping:     "--namespace=shop rollout resume deployment/front",
	}
	for _, step := range rotationSteps {
		s.awaitMesh(t, "the step "+string(step), func(status *v1alpha1.MeshStatus) bool { return status.Rotating() && status.Rotation.Step == step })
		s.awaitEvent(t, meshName, string(step), "")
		s.killController(t)
		// The leaves hold their step themselves.
		if release := releases[step]; release != "" {
			s.MustKubectl(t, strings.Fields(release)...)
		}
	}
	s.awaitMesh(t, "the end", func(status *v1alpha1.MeshStatus) bool {
		return status.State == v1alpha1.MeshReady && status.LastRotation != nil
	})
	s.awaitEvent(t, meshName, "RotationFinished", "")
	s.mustHaveNoFailedCall(t)
	if crashes := s.controllerPods(t)[0].Status.ContainerStatuses[0].RestartCount; int(crashes) < len(rotationSteps) {
		t.Errorf("The controller was killed only %d times", crashes)
	}

	keyring, issuer := s.meshSecret(t, keyringSecret).Data, s.meshSecret(t, issuerSecret).Data
	if len(anchor["next.key"]) == 0 || !bytes.Equal(keyring["tls.key"], anchor["next.key"]) || len(keyring) != 3 {
		t.Error("The keyring does not hold just the anchor that the rotation began with")
	}
	if len(issuer) != 2 {
		t.Errorf("The issuer's Secret has %d keys, and its scheme two", len(issuer))
	}
	mustPassCheck(t, issuer["crt.pem"], issuer["key.pem"], anchor["next.crt"])
	s.mustTrustOnly(t, anchor["next.crt"])
	values := s.MustKubectl(t, "--namespace="+meshNamespace, "get", "configmap", "linkerd-config", "--output=jsonpath={.data.values}")
	if strings.Count(values, "BEGIN") != 1 || !strings.Contains(values, strings.Split(string(anchor["next.crt"]), "\n")[1]) || !strings.Contains(values, "linkerdVersion: v1") {
		t.Errorf("linkerd check would read these values:\n%s", values)
	}
}

// testDisorder has the controller take the last step first, by changing the stage in its keyring.
func (s *site) testDisorder(t *testing.T) {
	s.MustKubectl(t, "annotate", "mesh", meshName, v1alpha1.RotateAnnotation+"-")
	next := newAuthority(t, "root.linkerd.cluster.local", nil)
	s.patchMeshSecret(t, keyringSecret, map[string][]byte{
		"previous.crt": s.meshSecret(t, keyringSecret).Data["tls.crt"], "tls.crt": []byte(next.Certificate), "tls.key": []byte(next.Key),
		"state.json": []byte(`{"version": 1, "stage": "Dropping", "reason": "Requested"}`),
	})
	s.awaitFailedCall(t, "")
	_, failures := s.calls()
	t.Log("As it should:", failures[0])
}
