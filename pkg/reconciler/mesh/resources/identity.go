package resources

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
)

// Scheme is the layout of the issuer's Secret.
type Scheme string

// The schemes that Linkerd knows.
const (
	LinkerdScheme    Scheme = "linkerd.io/tls"
	KubernetesScheme Scheme = "kubernetes.io/tls"
)

const (
	anchorKey   = "ca.crt"
	bundleLabel = "trust.cert-manager.io/bundle"
)

var linkerdSlot = slot{"crt.pem", "key.pem"}

func (s Scheme) slot() slot {
	if s == LinkerdScheme {
		return linkerdSlot
	}
	return tlsSlot
}

// ReadIssuer prefers the keys that the identity service reads. It returns the zero pair for a missing Secret.
func ReadIssuer(secret *corev1.Secret, scheme Scheme) (pki.Pair, error) {
	if certificate := IssuedElsewhere(secret); certificate != "" {
		return pki.Pair{}, managedElsewhere("Secret "+linkerd.IssuerSecret, "cert-manager's Certificate "+certificate, "annotation "+certificateAnnotation)
	}
	if isBlank(secret) {
		return pki.Pair{}, nil
	}
	held := scheme.slot()
	for _, other := range []slot{tlsSlot, linkerdSlot} {
		if !held.in(secret) && other.in(secret) {
			held = other
		}
	}
	pair, err := held.read(secret)
	if err == nil && !pair.Certificate().IsCA {
		return pki.Pair{}, corrupt("Secret", secret, held.chain, errors.New("it is not a CA"))
	}
	return pair, err
}

// HasScheme reports whether the identity service finds its keys in the Secret.
func HasScheme(secret *corev1.Secret, scheme Scheme) bool {
	return scheme == "" || scheme.slot().in(secret)
}

// MakeIssuer writes the configured scheme, and any other that the Secret has, since a pod may still read that.
func MakeIssuer(stored *corev1.Secret, namespace string, scheme Scheme, issuer pki.Pair, anchor *x509.Certificate) *corev1.Secret {
	secretType := corev1.SecretTypeTLS
	if scheme == LinkerdScheme {
		secretType = corev1.SecretTypeOpaque
	}
	secret := editSecret(stored, namespace, linkerd.IssuerSecret, secretType)
	if scheme == LinkerdScheme || linkerdSlot.in(stored) {
		linkerdSlot.write(secret, issuer)
	}
	if scheme == KubernetesScheme || tlsSlot.in(stored) || !linkerdSlot.in(secret) {
		tlsSlot.write(secret, issuer)
		secret.Data[anchorKey] = pki.Certificates{anchor}.PEM()
	}
	return secret
}

// ReadBundle returns no anchor for a missing ConfigMap.
func ReadBundle(configMap *corev1.ConfigMap) (pki.Certificates, error) {
	if configMap == nil {
		return nil, nil
	}
	if bundle := configMap.Labels[bundleLabel]; bundle != "" {
		return nil, managedElsewhere("ConfigMap "+configMap.Name, "trust-manager's Bundle "+bundle, "label "+bundleLabel)
	}
	text := configMap.Data[linkerd.BundleKey]
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	anchors, err := pki.ParseCertificates([]byte(text))
	if err != nil {
		return nil, corrupt("ConfigMap", configMap, linkerd.BundleKey, err)
	}
	return anchors, nil
}

// MakeBundle returns the ConfigMap with these anchors.
func MakeBundle(stored *corev1.ConfigMap, namespace string, anchors pki.Certificates) *corev1.ConfigMap {
	configMap := stored.DeepCopy()
	if configMap == nil {
		configMap = &corev1.ConfigMap{ObjectMeta: newMeta(namespace, linkerd.TrustRootsConfigMap)}
	}
	if configMap.Data == nil {
		configMap.Data = map[string]string{}
	}
	configMap.Data[linkerd.BundleKey] = string(anchors.PEM())
	return configMap
}

func managedElsewhere(object, writer, mark string) *rotation.Fault {
	return &rotation.Fault{Reason: "ManagedElsewhere", Message: fmt.Sprintf(
		"%s is written by %s, which would undo a rotation; delete that with --cascade=orphan, and remove the %s", object, writer, mark)}
}
