//go:build linux && suite

package trust

import (
	"context"
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

const certManagerAPI = "/apis/cert-manager.io/v1/namespaces/" + meshNamespace

// certManager stands in for cert-manager's controller, with its self-signed and CA issuers. It reads
// Certificates as the API server has stored them, so a field that the real CRDs do not know never reaches it.
type certManager struct {
	*site
	t *testing.T

	mu   sync.Mutex
	keys []string
}

type orderedCertificate struct {
	Metadata struct{ Name string }
	Spec     struct {
		SecretName, CommonName string
		DNSNames               []string
		Duration               metav1.Duration
		IsCA                   bool
		IssuerRef              struct{ Name string }
		PrivateKey             struct {
			Algorithm, Encoding string
			Size                int
		}
	}
}

func (s *site) startCertManager(t *testing.T) *certManager {
	m := &certManager{site: s, t: t}
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(t.Context(), m.issueAll, 300*time.Millisecond) })
	t.Cleanup(running.Wait)
	return m
}

func (s *site) addCertManagerIssuer(t *testing.T, name string, authority keyPair) {
	t.Helper()
	s.Apply(t, fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {namespace: %[1]s, name: %[2]s}, stringData: {tls.crt: %[3]q, tls.key: %[4]q}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {namespace: %[1]s, name: %[2]s}, spec: {ca: {secretName: %[2]s}}}`,
		meshNamespace, name, authority.Certificate, authority.Key))
}

func (m *certManager) madeKey(key []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.keys, string(key))
}

func getJSON[T any](ctx context.Context, s *site, path string) (value T, err error) {
	result := s.Client.Discovery().RESTClient().Get().AbsPath(path).Do(ctx)
	text, err := result.Raw()
	if err != nil {
		return value, result.Error()
	}
	return value, json.Unmarshal(text, &value)
}

// issueAll leaves what fails to its next round.
func (m *certManager) issueAll(ctx context.Context) {
	list, _ := getJSON[struct{ Items []orderedCertificate }](ctx, m.site, certManagerAPI+"/certificates")
	for _, certificate := range list.Items {
		if _, err := m.Client.CoreV1().Secrets(meshNamespace).Get(ctx, certificate.Spec.SecretName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			continue
		}
		if err := m.issue(ctx, certificate); err != nil {
			status := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Issuing", "status": "False", "reason": "Failed", "message": %q}]}}`, err)
			m.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(certManagerAPI, "certificates", certificate.Metadata.Name, "status").Body(status).Do(ctx)
		}
	}
}

func (m *certManager) issue(ctx context.Context, certificate orderedCertificate) error {
	spec := certificate.Spec
	if spec.PrivateKey.Algorithm != "ECDSA" || spec.PrivateKey.Size != 256 || spec.Duration.Duration < time.Hour || !spec.IsCA && spec.PrivateKey.Encoding != "PKCS8" {
		return fmt.Errorf("cannot make %+v", spec)
	}
	// It may have been withdrawn since it was listed.
	if _, err := getJSON[struct{}](ctx, m.site, certManagerAPI+"/certificates/"+certificate.Metadata.Name); err != nil {
		return err
	}
	parent, err := m.authority(ctx, spec.IssuerRef.Name)
	if err != nil {
		return err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: spec.CommonName}, DNSNames: spec.DNSNames, IsCA: spec.IsCA, BasicConstraintsValid: true}
	pair := newKeyPair(m.t, template, spec.Duration.Duration, parent)
	m.mu.Lock()
	m.keys = append(m.keys, pair.Key)
	m.mu.Unlock()
	_, err = m.Client.CoreV1().Secrets(meshNamespace).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: spec.SecretName, Annotations: map[string]string{"cert-manager.io/certificate-name": certificate.Metadata.Name}},
		Type:       corev1.SecretTypeTLS, StringData: map[string]string{"tls.crt": pair.Certificate, "tls.key": pair.Key},
	}, metav1.CreateOptions{})
	return err
}

// authority is nil for a self-signed Issuer.
func (m *certManager) authority(ctx context.Context, name string) (*keyPair, error) {
	issuer, err := getJSON[struct {
		Spec struct {
			SelfSigned *struct{}
			CA         struct{ SecretName string }
		}
	}](ctx, m.site, certManagerAPI+"/issuers/"+name)
	if err != nil || issuer.Spec.SelfSigned != nil {
		return nil, err
	}
	secret, err := m.Client.CoreV1().Secrets(meshNamespace).Get(ctx, issuer.Spec.CA.SecretName, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	if err != nil {
		return nil, err
	}
	return &keyPair{parsed: pair.Leaf, signer: pair.PrivateKey.(*ecdsa.PrivateKey)}, nil
}
