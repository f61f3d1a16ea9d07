//go:build linux && suite

package trust

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

// TestRenewal follows an ageing mesh of the scheme kubernetes.io/tls, whose owner has kept the root key.
func TestRenewal(t *testing.T) {
	t.Parallel()
	s := newSite(t, quickPasses)
	original, anchor := agedCredentials(t, 150*day)
	original.Issuer = dated(t, original.Issuer, anchor, -140*day, 60*day)
	s.Apply(t, linkerdManifests(t, linkerdOptions{Credentials: original, Scheme: "kubernetes.io/tls"}))
	s.awaitControlPlane(t)
	s.startApp(t)

	inOrder(t, "the issuer is renewed with no restart", func(t *testing.T) {
		s.Apply(t, fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}}",
			meshNamespace, keyringSecret, anchor.Certificate, anchor.Key))
		before := s.versions(t)
		// The identity service gets twice this long to say that it has loaded the issuer.
		s.createMesh(t, "rotation: {propagation: 2m}, restarts: {maxConcurrent: 3}")
		s.awaitEvent(t, meshName, "IssuerRenewed", "")
		s.awaitEvent(t, "linkerd-identity", "IssuerUpdated", "")
		s.awaitMesh(t, "the issuer to be loaded", func(status *v1alpha1.MeshStatus) bool { return status.IsReady() && status.Issuer.Awaited == nil })
		issuer, after := s.meshSecret(t, issuerSecret).Data, s.versions(t)
		if mustPassCheck(t, issuer["tls.crt"], issuer["tls.key"], issuer["ca.crt"]); string(issuer["tls.key"]) == original.Issuer.Key || len(issuer) != 3 {
			t.Error("The issuer has its old key, or entries of another scheme")
		}
		delete(before, "Secret/"+issuerSecret)
		delete(after, "Secret/"+issuerSecret)
		mustBeUnchanged(t, before, after)
		s.mustHaveNoFailedCall(t)
	})
	inOrder(t, "the webhooks answer all through their renewal", func(t *testing.T) { s.testWebhookRenewal(t, original) })
	inOrder(t, "deleting the Mesh leaves the mesh and its keys", func(t *testing.T) {
		before := s.versions(t)
		s.MustKubectl(t, "delete", "mesh", meshName, "--cascade=foreground")
		s.mustHaveNoFailedCall(t)
		mustBeUnchanged(t, before, s.versions(t))
	})
	inOrder(t, "an expired anchor recovers", func(t *testing.T) {
		injector := original.Webhooks["proxy-injector"]
		s.testRecovery(t, dated(t, anchor, anchor, -366*day, -day), dated(t, injector, injector, -366*day, -day))
	})
}

func (s *site) testWebhookRenewal(t *testing.T, original *credentials) {
	before := s.versions(t)
	s.editMesh(t, "rotation: {propagation: 6s}, webhooks: {renewBefore: 5800h}")
	s.awaitEvent(t, meshName, "WebhookRenewed", "policy-validator")
	s.awaitMesh(t, "the renewal to end", func(status *v1alpha1.MeshStatus) bool {
		for _, webhook := range linkerdWebhooks {
			if err := s.ask(webhook); err != nil {
				t.Fatalf("%s went unheard, at %+v: %v", webhook.Name, status.Webhooks, err)
			}
		}
		return !slices.ContainsFunc(status.Webhooks, func(w v1alpha1.WebhookStatus) bool { return w.Step != "" })
	})
	s.awaitControlPlane(t)
	for _, webhook := range linkerdWebhooks {
		data := s.meshSecret(t, "linkerd-"+webhook.Name+"-k8s-tls").Data
		trusted := s.MustKubectl(t, "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations",
			"--field-selector=metadata.name=linkerd-"+webhook.Name+"-webhook-config", "--output=jsonpath={..caBundle}")
		if string(data["tls.key"]) == original.Webhooks[webhook.Name].Key || len(data) != 2 || strings.TrimSpace(trusted) != base64.StdEncoding.EncodeToString(data["tls.crt"]) {
			t.Errorf("%s has something left of its old certificate", webhook.Name)
		}
	}
	after := s.versions(t)
	for _, name := range []string{"Deployment/linkerd-identity", "Deployment/front", "Deployment/back"} {
		if before[name] != after[name] {
			t.Errorf("%s serves no webhook, and was restarted", name)
		}
	}
}

// testRecovery cannot move the clock, so it gives the mesh its own anchor with dates that have passed.
// The injector's certificate has expired too, as it does on the same day after `linkerd install`.
func (s *site) testRecovery(t *testing.T, expired, injector keyPair) {
	s.patchMeshSecret(t, keyringSecret, map[string][]byte{"tls.crt": []byte(expired.Certificate)})
	s.publishByHand(t, expired.Certificate)
	s.MustKubectl(t, "--namespace="+meshNamespace, "delete", "pods", "--selector=linkerd.io/control-plane-component=identity")
	s.MustKubectl(t, "--namespace=shop", "delete", "pods", "--selector=app=front")
	s.awaitFailedCall(t, "")
	s.patchMeshSecret(t, "linkerd-proxy-injector-k8s-tls", map[string][]byte{"tls.crt": []byte(injector.Certificate), "tls.key": []byte(injector.Key)})
	s.Apply(t, `---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: back}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: back}}}}`)

	s.createMesh(t, "rotation: {propagation: 2s}, restarts: {"+closedWindow()+"}")
	s.awaitEvent(t, meshName, "RecoveryStarted", "")
	s.awaitEvent(t, meshName, "Recovered", "")
	s.awaitState(t, v1alpha1.MeshReady)
	s.AwaitRollout(t, "shop", appDeployments...)
	s.awaitCalls(t)
	keyring, issuer := s.meshSecret(t, keyringSecret).Data, s.meshSecret(t, issuerSecret).Data
	if !bytes.Equal(issuer["ca.crt"], keyring["tls.crt"]) || string(keyring["tls.key"]) == expired.Key {
		t.Error("The old anchor is still about")
	}
	mustPassCheck(t, issuer["tls.crt"], issuer["tls.key"], issuer["ca.crt"])
	s.mustTrustOnly(t, keyring["tls.crt"])
}
