// Package resources reads and makes the objects that hold a mesh's certificates.
// What it makes keeps all of the stored object that is not ours. Nothing has an owner, so that nothing goes when a Mesh does.
package resources

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
)

const certificateAnnotation = "cert-manager.io/certificate-name"

// newMeta has none of Linkerd's labels, by which `linkerd prune` finds what to delete.
func newMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/managed-by": "lintel"}}
}

// editSecret returns a copy of the stored Secret, or a new one.
func editSecret(stored *corev1.Secret, namespace, name string, secretType corev1.SecretType) *corev1.Secret {
	secret := stored.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: newMeta(namespace, name), Type: secretType}
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	return secret
}

// isBlank is true of a placeholder, which may be filled in as if it were missing.
func isBlank(secret *corev1.Secret) bool {
	if secret == nil {
		return true
	}
	for _, value := range secret.Data {
		if len(value) > 0 {
			return false
		}
	}
	return true
}

// IssuedElsewhere returns the name of the Certificate for which cert-manager writes a Secret, if any.
func IssuedElsewhere(secret *corev1.Secret) string {
	if secret == nil {
		return ""
	}
	return secret.Annotations[certificateAnnotation]
}

func corrupt(kind string, object metav1.Object, key string, err error) *rotation.Fault {
	return &rotation.Fault{Reason: "Corrupt", Message: fmt.Sprintf(
		"%s %s/%s, key %s: %v; it is left as it is, so restore it, or delete it", kind, object.GetNamespace(), object.GetName(), key, err)}
}

// slot is the place of one pair in a Secret.
type slot struct{ chain, key string }

var (
	tlsSlot      = slot{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}
	nextSlot     = slot{"next.crt", "next.key"}
	previousSlot = slot{"previous.crt", "previous.key"}
)

func (s slot) in(secret *corev1.Secret) bool {
	return secret != nil && len(secret.Data[s.chain])+len(secret.Data[s.key]) > 0
}

// read needs a certificate and its key.
func (s slot) read(secret *corev1.Secret) (pki.Pair, error) {
	pair, err := pki.ParsePair(secret.Data[s.chain], secret.Data[s.key])
	if err != nil {
		return pair, corrupt("Secret", secret, s.chain, err)
	}
	return pair, nil
}

// readAny takes an empty slot, and a certificate without its key.
func (s slot) readAny(secret *corev1.Secret) (pki.Pair, error) {
	if !s.in(secret) {
		return pki.Pair{}, nil
	}
	if len(secret.Data[s.key]) > 0 {
		return s.read(secret)
	}
	chain, err := pki.ParseCertificates(secret.Data[s.chain])
	if err != nil {
		return pki.Pair{}, corrupt("Secret", secret, s.chain, err)
	}
	return pki.Pair{Chain: chain}, nil
}

func (s slot) write(secret *corev1.Secret, pair pki.Pair) {
	if !pair.Exists() {
		delete(secret.Data, s.chain)
		delete(secret.Data, s.key)
		return
	}
	// The type kubernetes.io/tls needs the key's entry even where it is empty.
	secret.Data[s.chain], secret.Data[s.key] = pair.Chain.PEM(), append([]byte{}, pair.KeyPEM()...)
}
