package resources

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
)

func issue(t *testing.T, role pki.Role, parent pki.Pair) pki.Pair {
	t.Helper()
	pair, err := pki.Issue(pki.Request{Role: role, Name: "test", Lifetime: time.Hour, Parent: parent}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

func secretOf(entries ...string) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for entry := range slices.Chunk(entries, 2) {
		secret.Data[entry[0]] = []byte(entry[1])
	}
	return secret
}

func text(pair pki.Pair) (certificate, key string) {
	return string(pair.Chain.PEM()), string(pair.KeyPEM())
}

func reason(err error) string {
	if fault, ok := errors.AsType[*rotation.Fault](err); ok {
		return fault.Reason
	}
	return ""
}

// The entries are spelled out, since keyrings that are stored so must open in every later release.
func TestTheStoredKeyring(t *testing.T) {
	old, next := issue(t, pki.Anchor, pki.Pair{}), issue(t, pki.Anchor, pki.Pair{})
	oldCertificate, _ := text(old)
	nextCertificate, nextKey := text(next)
	stored := secretOf("tls.crt", oldCertificate, "tls.key", "", "next.crt", nextCertificate, "next.key", nextKey, "note", "a user's",
		"state.json", `{"version":1,"stage":"Distributing","reason":"Requested","request":"now"}`)

	keyring, err := ReadKeyring(stored)
	if err != nil || keyring.Current.HasKey() || !keyring.Next.HasKey() || keyring.Stage != v1alpha1.StepDistributing || keyring.Request != "now" {
		t.Fatalf("Read %+v, %v", keyring, err)
	}
	if again := MakeKeyring(stored, "linkerd", keyring); !maps.EqualFunc(again.Data, stored.Data, slices.Equal) {
		t.Error("It is written back otherwise")
	}
}

func TestAKeyringThatCannotBeTrusted(t *testing.T) {
	anchor := issue(t, pki.Anchor, pki.Pair{})
	certificate, key := text(anchor)
	issuerCertificate, issuerKey := text(issue(t, pki.Issuer, anchor))
	for name, test := range map[string]struct {
		secret *corev1.Secret
		reason string
	}{
		"handed over":          {secretOf("tls.crt", certificate, "tls.key", key), ""},
		"a placeholder":        {secretOf("tls.crt", "", "tls.key", ""), ""},
		"a key alone":          {secretOf("tls.key", key), "Corrupt"},
		"under other names":    {secretOf("ca.crt", certificate, "ca.key", key), "Corrupt"},
		"another's key":        {secretOf("tls.crt", certificate, "tls.key", issuerKey), "Corrupt"},
		"an issuer":            {secretOf("tls.crt", issuerCertificate, "tls.key", issuerKey), "Corrupt"},
		"a stage with no next": {secretOf("tls.crt", certificate, "state.json", `{"version": 1, "stage": "Distributing"}`), "Corrupt"},
		"an unknown stage":     {secretOf("tls.crt", certificate, "state.json", `{"version": 1, "stage": "Resting"}`), "Corrupt"},
		"a state cut short":    {secretOf("tls.crt", certificate, "state.json", `{"version": 1`), "Corrupt"},
		"a later release's":    {secretOf("tls.crt", certificate, "state.json", `{"version": 2}`), "UnknownFormat"},
	} {
		if _, err := ReadKeyring(test.secret); reason(err) != test.reason {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheIssuerIsWrittenInEachSchemeThatIsRead(t *testing.T) {
	anchor := issue(t, pki.Anchor, pki.Pair{})
	issuer := issue(t, pki.Issuer, anchor)
	const linkerds, kubernetes, both = "crt.pem key.pem", "ca.crt tls.crt tls.key", "ca.crt crt.pem key.pem tls.crt tls.key"
	for name, test := range map[string]struct {
		stored     *corev1.Secret
		scheme     Scheme
		keys       string
		secretType corev1.SecretType
	}{
		"before Linkerd is installed": {keys: kubernetes, secretType: corev1.SecretTypeTLS},
		"Kubernetes' scheme":          {scheme: KubernetesScheme, keys: kubernetes, secretType: corev1.SecretTypeTLS},
		"Linkerd's scheme":            {scheme: LinkerdScheme, keys: linkerds, secretType: corev1.SecretTypeOpaque},
		"adopted, with no values":     {stored: secretOf("crt.pem", "old"), keys: linkerds},
		"moving to Linkerd's":         {stored: secretOf("tls.crt", "old"), scheme: LinkerdScheme, keys: both},
		"moving to Kubernetes'":       {stored: secretOf("crt.pem", "old"), scheme: KubernetesScheme, keys: both},
	} {
		secret := MakeIssuer(test.stored, "linkerd", test.scheme, issuer, anchor.Certificate())
		if keys := strings.Join(slices.Sorted(maps.Keys(secret.Data)), " "); keys != test.keys || secret.Type != test.secretType {
			t.Errorf("%s: type %q, with %s", name, secret.Type, keys)
		}
		for _, scheme := range []Scheme{LinkerdScheme, KubernetesScheme} {
			if read, err := ReadIssuer(secret, scheme); err != nil || !read.Certificate().Equal(issuer.Certificate()) {
				t.Errorf("%s, read as %s: %v", name, scheme, err)
			}
		}
	}
}

func TestWhatOthersWriteIsNotFoughtOver(t *testing.T) {
	meta := metav1.ObjectMeta{Annotations: map[string]string{certificateAnnotation: "issuer"}, Labels: map[string]string{bundleLabel: "roots"}}
	_, issuerErr := ReadIssuer(&corev1.Secret{ObjectMeta: meta}, "")
	_, bundleErr := ReadBundle(&corev1.ConfigMap{ObjectMeta: meta})
	if reason(issuerErr) != "ManagedElsewhere" || reason(bundleErr) != "ManagedElsewhere" {
		t.Errorf("%v; %v", issuerErr, bundleErr)
	}
}

func TestValues(t *testing.T) {
	bundle := issue(t, pki.Anchor, pki.Pair{}).Chain
	configMap := func(values string) *corev1.ConfigMap {
		return &corev1.ConfigMap{Data: map[string]string{"values": values}}
	}
	for values, lags := range map[string]bool{
		"identity: {issuer: {scheme: linkerd.io/tls}}\nbig: 12345678901234567890":                                  true,
		"identityTrustAnchorsPEM: old\nidentity: {issuer: {scheme: kubernetes.io/tls}}\nbig: 12345678901234567890": true,
		"identity: {issuer: {scheme: kubernetes.io/tls}}":                                                          false,
		"": false,
	} {
		read, err := ReadValues(configMap(values))
		if err != nil || read.Lag(bundle) != lags || read.LeafLifetime != 24*time.Hour+20*time.Second {
			t.Fatalf("%q gives %+v, %v", values, read, err)
		}
		if !lags {
			continue
		}
		updated, err := MakeValues(configMap(values), bundle)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := ReadValues(updated); err != nil || again.Lag(bundle) || !strings.Contains(updated.Data["values"], "big: 12345678901234567890") {
			t.Errorf("%q became %q", values, updated.Data["values"])
		}
	}
	for _, values := range []string{"{", "- a list", "identity: {issuer: {scheme: other}}"} {
		if _, err := ReadValues(configMap(values)); reason(err) != "Corrupt" {
			t.Errorf("%q: %v", values, err)
		}
	}
}
