//go:build linux && suite

package trust

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

// TestCertManager follows a new mesh whose certificates come by way of cert-manager's own CRDs.
func TestCertManager(t *testing.T) {
	t.Parallel()
	s := newSite(t, quickPasses)
	inOrder(t, "admission", s.testAdmission)

	s.createMesh(t, "certManager: {}, rotation: {propagation: 4s, leaves: Restart}, restarts: {maxConcurrent: 3}")
	s.awaitFault(t, v1alpha1.MeshIdentityReady, "NamespaceMissing", "linkerd")
	s.Apply(t, linkerdManifests(t, linkerdOptions{}))
	s.awaitFault(t, v1alpha1.MeshIdentityReady, "CertManagerMissing", "install cert-manager")
	module := program.Run(t, exec.Command("go", "list", "-C", filepath.Join(program.Root(t), "test/certmanager"), "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager"))
	s.MustKubectl(t, "create", "--filename="+filepath.Join(strings.TrimSpace(module), "deploy/crds"))
	manager := s.startCertManager(t)

	inOrder(t, "a new mesh gets all five certificates", func(t *testing.T) {
		s.awaitState(t, v1alpha1.MeshReady)
		s.awaitControlPlane(t)
		s.startApp(t)
		issuer := s.meshSecret(t, issuerSecret)
		mustPassCheck(t, issuer.Data["tls.crt"], issuer.Data["tls.key"], issuer.Data["ca.crt"])
		if issuer.Type != "kubernetes.io/tls" {
			t.Errorf("The issuer's type is %s", issuer.Type)
		}
		for _, name := range []string{keyringSecret, issuerSecret, "linkerd-proxy-injector-k8s-tls", "linkerd-sp-validator-k8s-tls", "linkerd-policy-validator-k8s-tls"} {
			if !manager.madeKey(s.meshSecret(t, name).Data["tls.key"]) {
				t.Errorf("The key in %s is not cert-manager's", name)
			}
		}
	})
	inOrder(t, "a second Mesh for the namespace stands back", func(t *testing.T) {
		s.Apply(t, "---\n{apiVersion: trust.lintel.dev/v1alpha1, kind: Mesh, metadata: {name: second}}")
		s.awaitEvent(t, "second", "Duplicate", "the older Mesh linkerd")
		s.lintelMustSay(t, "trust rotate", 2, "has 2 Meshes")
		s.MustKubectl(t, "delete", "mesh", "second")
	})

	s.editMesh(t, "certManager: {issuerRef: {name: company}}")
	before := s.versions(t)
	command := exec.Command(program.Build(t, "./cmd/lintel"), "trust", "rotate", "linkerd", "--wait")
	command.Env = s.Env()
	rotate := program.Start(t, command)
	awaitOutput := func(t *testing.T, text string) {
		await.Until(t, "the command to say "+text, func() error {
			if !strings.Contains(rotate.Log.String(), text) {
				return errors.New(rotate.Log.String())
			}
			return nil
		})
	}
	inOrder(t, "an order that fails is reported, and changes nothing", func(t *testing.T) {
		awaitOutput(t, `"company" not found`)
		s.awaitFault(t, v1alpha1.MeshIdentityReady, "NotIssued", `"company" not found`)
		mustBeUnchanged(t, before, s.versions(t))
	})
	inOrder(t, "no call fails in a rotation to an anchor of the user's issuer", func(t *testing.T) {
		old := s.meshSecret(t, keyringSecret).Data["tls.crt"]
		s.addCertManagerIssuer(t, "company", newAuthority(t, "Company", nil))
		s.awaitEvent(t, meshName, "RotationStarted", "Requested")
		for _, step := range rotationSteps {
			s.awaitEvent(t, meshName, string(step), "")
		}
		awaitOutput(t, "Done")
		t.Log(rotate.Log.String())
		s.awaitState(t, v1alpha1.MeshReady)
		s.mustHaveNoFailedCall(t)
		keyring, issuer := s.meshSecret(t, keyringSecret).Data, s.meshSecret(t, issuerSecret).Data
		if bytes.Equal(keyring["tls.crt"], old) || !manager.madeKey(keyring["tls.key"]) || !manager.madeKey(issuer["tls.key"]) {
			t.Error("The anchor and the issuer are not new ones of cert-manager's")
		}
		s.mustTrustOnly(t, keyring["tls.crt"])
		await.Until(t, "the orders to be withdrawn", func() error {
			if left := s.MustKubectl(t, "--namespace="+meshNamespace, "get", "certificates,issuers,secrets", "--output=name"); strings.Contains(left, "lintel-new-") {
				return errors.New(left)
			}
			return nil
		})
	})
}

func (s *site) testAdmission(t *testing.T) {
	create := func(spec string) (string, error) {
		return s.Kubectl("---\n{apiVersion: trust.lintel.dev/v1alpha1, kind: Mesh, metadata: {name: trial}"+spec+"}", "create", "--dry-run=server", "--output=yaml", "--filename=-")
	}
	await.Until(t, "the defaults", func() error {
		if output, err := create(""); err != nil || !strings.Contains(output, "lifetime: 26280h") || !strings.Contains(output, "namespace: linkerd") {
			return errors.New(output)
		}
		return nil
	})
	for spec, field := range map[string]string{
		"anchor: {renewBefore: 20000h}": "spec.anchor.renewBefore",
		"anchor: {lifetime: 365d}":      "spec.anchor.lifetime",
	} {
		await.Until(t, "the refusal of "+spec, func() error {
			if output, err := create(", spec: {" + spec + "}"); err == nil || !strings.Contains(output, field) {
				return errors.New(output)
			}
			return nil
		})
	}
}
