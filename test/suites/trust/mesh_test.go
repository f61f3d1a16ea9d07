//go:build linux && suite

package trust

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/yaml"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const (
	meshName      = "linkerd"
	meshPath      = "/apis/trust.lintel.dev/v1alpha1/meshes/" + meshName
	keyringSecret = "lintel-trust-anchor"
	issuerSecret  = "linkerd-identity-issuer"
	quickPasses   = "LINTEL_MESH_PERIOD=1s"
	day           = 24 * time.Hour
)

// inOrder runs a subtest that builds on those before it.
func inOrder(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if !t.Run(name, test) {
		t.FailNow()
	}
}

// createMesh takes further fields of the spec, in YAML's flow style.
func (s *site) createMesh(t *testing.T, fields string) {
	t.Helper()
	s.Apply(t, fmt.Sprintf("---\n{apiVersion: trust.lintel.dev/v1alpha1, kind: Mesh, metadata: {name: %s}, spec: {%s}}", meshName, fields))
}

// editMesh returns once the controller has seen the change.
func (s *site) editMesh(t *testing.T, fields string) {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("spec: {" + fields + "}"))
	if err == nil {
		err = s.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(meshPath).Param("fieldValidation", "Strict").Body(patch).Do(t.Context()).Error()
	}
	if err != nil {
		t.Fatal(err)
	}
	s.awaitMesh(t, "the new spec to be seen", func(*v1alpha1.MeshStatus) bool { return true })
}

func (s *site) awaitMesh(t *testing.T, what string, holds func(*v1alpha1.MeshStatus) bool) *v1alpha1.MeshStatus {
	t.Helper()
	var mesh v1alpha1.Mesh
	await.Until(t, what, func() error {
		text, err := s.Client.Discovery().RESTClient().Get().AbsPath(meshPath).DoRaw(t.Context())
		if mesh = (v1alpha1.Mesh{}); err != nil || json.Unmarshal(text, &mesh) != nil {
			return fmt.Errorf("%w: %s", err, text)
		}
		if mesh.Status.ObservedGeneration != mesh.Generation || !holds(&mesh.Status) {
			status, _ := json.Marshal(mesh.Status)
			return fmt.Errorf("the status is %s\nThe controller says:\n%s", status, program.LastLines(s.controllerLog(), 15))
		}
		return nil
	})
	return &mesh.Status
}

func (s *site) awaitState(t *testing.T, state v1alpha1.MeshState) *v1alpha1.MeshStatus {
	t.Helper()
	return s.awaitMesh(t, "the state "+string(state), func(status *v1alpha1.MeshStatus) bool { return status.State == state })
}

func (s *site) awaitFault(t *testing.T, condition apis.ConditionType, reason, text string) {
	t.Helper()
	s.awaitMesh(t, "the fault "+reason+": "+text, func(status *v1alpha1.MeshStatus) bool {
		c := status.GetCondition(condition)
		return c.IsFalse() && c.Reason == reason && strings.Contains(c.Message, text) && !status.IsReady()
	})
}

// awaitPasses returns after the controller has been through the Mesh some more times, so that it has had its chance to err.
func (s *site) awaitPasses(t *testing.T) {
	t.Helper()
	for _, timeout := range []string{"9m", "11m", "10m"} {
		s.editMesh(t, "restarts: {timeout: "+timeout+"}")
	}
}

// closedWindow opens only when the test is long over.
func closedWindow() string {
	return fmt.Sprintf(`window: {start: %q, duration: 1h}`, time.Now().UTC().Add(6*time.Hour).Format("15:04"))
}

// lintel runs the command line, and returns what it printed and its exit status.
func (s *site) lintel(t *testing.T, args ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program.Build(t, "./cmd/lintel"), args...)
	cmd.Env = s.Env()
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(output), cmd.ProcessState.ExitCode()
}

func (s *site) lintelMustSay(t *testing.T, command string, status int, texts ...string) {
	t.Helper()
	output, got := s.lintel(t, strings.Fields(command)...)
	for _, text := range texts {
		if got != status || !strings.Contains(output, text) {
			t.Fatalf("lintel %s ended with %d, and should with %d and %q:\n%s", command, got, status, text, output)
		}
	}
	t.Logf("lintel %s\n%s", command, output)
}

func (s *site) meshSecret(t *testing.T, name string) *corev1.Secret {
	t.Helper()
	secret, err := s.Client.CoreV1().Secrets(meshNamespace).Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func (s *site) patchMeshSecret(t *testing.T, name string, data map[string][]byte) {
	t.Helper()
	values, err := json.Marshal(data)
	if err != nil {
		t.Fatal(err)
	}
	s.MustKubectl(t, "--namespace="+meshNamespace, "patch", "secret", name, `--patch={"data": `+string(values)+`}`)
}

func (s *site) publishedBundle(t *testing.T) string {
	t.Helper()
	return s.MustKubectl(t, "--namespace="+meshNamespace, "get", "configmap", "linkerd-identity-trust-roots", `--output=jsonpath={.data.ca-bundle\.crt}`)
}

// versions tells whether any certificate's object has been written, or any workload restarted.
func (s *site) versions(t *testing.T) map[string]string {
	t.Helper()
	const each = `--output=jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.%s}{"\n"}{end}`
	versions := map[string]string{}
	for line := range strings.Lines(
		s.MustKubectl(t, "--namespace="+meshNamespace, "get", "secrets,configmaps,mutatingwebhookconfigurations,validatingwebhookconfigurations",
			fmt.Sprintf(each, "resourceVersion")) + "\n" +
			s.MustKubectl(t, "get", "--all-namespaces", "deployments", fmt.Sprintf(each, "generation"))) {
		if name, version, found := strings.Cut(strings.TrimSpace(line), " "); found {
			versions[name] = version
		}
	}
	return versions
}

// mustTrustOnly checks that the bundle is the anchor alone, and that every workload has it.
func (s *site) mustTrustOnly(t *testing.T, anchor []byte) {
	t.Helper()
	if bundle := s.publishedBundle(t); strings.TrimSpace(bundle) != strings.TrimSpace(string(anchor)) {
		t.Errorf("The bundle is\n%s\nand should be\n%s", bundle, anchor)
	}
	held := s.MustKubectl(t, "get", "pods", "--namespace=shop",
		`--output=jsonpath={..env[?(@.name=="LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS")].value}`)
	pods := len(s.ListPods(t, "shop", ""))
	if pods == 0 || strings.Count(held, strings.TrimSpace(string(anchor))) != pods || strings.Count(held, "BEGIN") != pods {
		t.Errorf("The %d pods trust\n%s", pods, held)
	}
}

// mustPassCheck applies the rules of `linkerd check` to an issuer.
func mustPassCheck(t *testing.T, chain, key, anchors []byte) {
	t.Helper()
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(anchors)
	issuer := pair.Leaf
	if _, err := issuer.Verify(x509.VerifyOptions{Roots: roots}); err != nil || !issuer.IsCA || issuer.PublicKeyAlgorithm != x509.ECDSA ||
		issuer.SignatureAlgorithm != x509.ECDSAWithSHA256 || issuer.Subject.CommonName != "identity.linkerd.cluster.local" {
		t.Fatalf("The issuer %s would fail the check: %v", issuer.Subject, err)
	}
}

// dated returns the same key's certificate, valid between two moments that are given from now.
func dated(t *testing.T, pair, parent keyPair, from, until time.Duration) keyPair {
	t.Helper()
	template := *pair.parsed
	template.NotBefore, template.NotAfter = time.Now().Add(from), time.Now().Add(until)
	der, err := x509.CreateCertificate(rand.Reader, &template, parent.parsed, pair.signer.Public(), parent.signer)
	if err != nil {
		t.Fatal(err)
	}
	pair.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	return pair
}

func newAuthority(t *testing.T, name string, parent *keyPair) keyPair {
	t.Helper()
	return newKeyPair(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, year, parent)
}

// agedCredentials are those of a year that began some time ago. The anchor comes with its key.
func agedCredentials(t *testing.T, age time.Duration) (*credentials, keyPair) {
	t.Helper()
	c, anchor := newCredentials(t), newAuthority(t, "root.linkerd.cluster.local", nil)
	c.Anchor = dated(t, anchor, anchor, -age, year-age).Certificate
	c.Issuer = dated(t, newAuthority(t, "identity.linkerd.cluster.local", &anchor), anchor, -age, year-age)
	for name, pair := range c.Webhooks {
		c.Webhooks[name] = dated(t, pair, pair, -age, year-age)
	}
	anchor.Certificate = c.Anchor
	return c, anchor
}
