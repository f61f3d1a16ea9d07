//go:build linux && suite

package trust

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const spareObject = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: spare}, data: {key: value}}\n"

func TestInstalledMesh(t *testing.T) {
	t.Parallel()
	s := newSite(t, quickPasses, "LINTEL_REGISTRY=mirror.example")
	shipped := newCredentials(t)
	manifests := linkerdManifests(t, linkerdOptions{Credentials: shipped})
	spare := func() error {
		return program.WithOutput(s.Kubectl("", "--namespace="+meshNamespace, "get", "configmap", "spare"))
	}

	inOrder(t, "the rights that it lacks are named", func(t *testing.T) {
		s.storeManifests(t, manifests+spareObject)
		s.createMesh(t, "rotation: {propagation: 2s}, controlPlane: {manifests: [{configMap: manifests}]}")
		s.awaitFault(t, v1alpha1.MeshControlPlaneReady, "NotApplied", "config/trust/install/")
	})
	inOrder(t, "it runs from the registry, with the Mesh's certificates", func(t *testing.T) {
		s.MustKubectl(t, "apply", "--filename="+filepath.Join(program.Root(t), "config/trust/install"))
		status := s.awaitState(t, v1alpha1.MeshReady)
		s.awaitControlPlane(t)
		if withheld := status.ControlPlane.Withheld; len(withheld) != 5 || strings.Contains(s.publishedBundle(t), strings.TrimSpace(shipped.Anchor)) {
			t.Errorf("The manifests' certificates were applied; status names as withheld %q", withheld)
		}
		images := s.MustKubectl(t, "--namespace="+meshNamespace, "get", "deployments", "--output=jsonpath={..image}")
		if strings.Count(images, "mirror.example/") != len(strings.Fields(images)) || images == "" {
			t.Errorf("The images are %s", images)
		}
	})
	inOrder(t, "drift is repaired, but not while suspended", func(t *testing.T) {
		s.editMesh(t, "suspend: true")
		s.MustKubectl(t, "--namespace="+meshNamespace, "delete", "configmap", "spare")
		// A new spec is applied at once, so the installer cannot merely be resting.
		s.editMesh(t, "controlPlane: {registry: mirror.example}")
		s.awaitPasses(t)
		if spare() == nil {
			t.Fatal("A suspended Mesh repaired its control plane")
		}
		s.editMesh(t, "suspend: false")
		await.Until(t, "the object to return", spare)
	})
	inOrder(t, "broken manifests prune nothing", func(t *testing.T) {
		s.storeManifests(t, manifests+"\n---\nkind: [")
		s.awaitFault(t, v1alpha1.MeshControlPlaneReady, "NotApplied", "manifests[0]: linkerd.yaml")
		if err := spare(); err != nil {
			t.Fatal(err)
		}
	})
	inOrder(t, "what leaves the manifests is pruned", func(t *testing.T) {
		s.storeManifests(t, manifests)
		s.awaitState(t, v1alpha1.MeshReady)
		await.Until(t, "the object to go", func() error {
			if err := spare(); err == nil || !strings.Contains(err.Error(), "NotFound") {
				return errors.Join(errors.New("it is not gone"), err)
			}
			return nil
		})
	})
	inOrder(t, "a key that an order left behind is deleted", func(t *testing.T) {
		s.MustKubectl(t, "--namespace="+meshNamespace, "create", "secret", "generic", "lintel-new-anchor")
		await.Until(t, "the Secret to go", func() error {
			if left := s.MustKubectl(t, "--namespace="+meshNamespace, "get", "secrets", "--output=name"); strings.Contains(left, "lintel-new-") {
				return errors.New(left)
			}
			return nil
		})
	})
	testEdge(t, s)
}

func (s *site) storeManifests(t *testing.T, manifests string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "linkerd.yaml")
	if err := os.WriteFile(file, []byte(manifests), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Apply(t, s.MustKubectl(t, "--namespace="+system, "create", "configmap", "manifests", "--from-file="+file, "--dry-run=client", "--output=yaml"))
}
