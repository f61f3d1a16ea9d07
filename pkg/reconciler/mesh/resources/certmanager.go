package resources

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
)

// CertManager is the version of cert-manager's API that these types are a part of.
var CertManager = schema.GroupVersion{Group: "cert-manager.io", Version: "v1"}

// Certificate is cert-manager's.
type Certificate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		SecretName string                   `json:"secretName"`
		IssuerRef  v1alpha1.IssuerReference `json:"issuerRef"`
		CommonName string                   `json:"commonName"`
		DNSNames   []string                 `json:"dnsNames,omitempty"`
		Duration   metav1.Duration          `json:"duration"`
		IsCA       bool                     `json:"isCA,omitempty"`
		Usages     []string                 `json:"usages"`
		PrivateKey privateKey               `json:"privateKey"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status,omitzero"`
}

type privateKey struct {
	Algorithm      string `json:"algorithm"`
	Size           int    `json:"size"`
	Encoding       string `json:"encoding,omitempty"`
	RotationPolicy string `json:"rotationPolicy"`
}

// Issuer is cert-manager's.
type Issuer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		SelfSigned *struct{} `json:"selfSigned,omitempty"`
		CA         struct {
			SecretName string `json:"secretName"`
		} `json:"ca,omitzero"`
	} `json:"spec"`
}

// MakeOrder returns the objects that have cert-manager issue one certificate, into a Secret of their
// name. The Issuer is nil where the user's own signs.
func MakeOrder(namespace, name string, request pki.Request, config *v1alpha1.CertManager) (*Certificate, *Issuer) {
	certificate := &Certificate{TypeMeta: metav1.TypeMeta{APIVersion: CertManager.String(), Kind: "Certificate"}, ObjectMeta: newMeta(namespace, name)}
	spec := &certificate.Spec
	spec.SecretName, spec.Duration.Duration = name, request.Lifetime
	// cert-manager refuses a longer one, and Linkerd checks none.
	spec.CommonName = fmt.Sprintf("%.64s", request.Name)
	spec.PrivateKey = privateKey{Algorithm: "ECDSA", Size: 256, RotationPolicy: "Always"}
	spec.IssuerRef = v1alpha1.IssuerReference{Name: name, Kind: "Issuer", Group: CertManager.Group}
	if request.Role == pki.Webhook {
		spec.DNSNames, spec.Usages = []string{request.Name}, []string{"digital signature", "server auth"}
		spec.PrivateKey.Encoding = "PKCS8" // The policy validator does not load the default.
	} else {
		spec.IsCA, spec.Usages = true, []string{"cert sign", "crl sign"}
	}

	issuer := &Issuer{TypeMeta: metav1.TypeMeta{APIVersion: CertManager.String(), Kind: "Issuer"}, ObjectMeta: newMeta(namespace, name)}
	switch {
	case request.Role == pki.Issuer:
		issuer.Spec.CA.SecretName = KeyringSecret
	case request.Role == pki.Anchor && config.IssuerRef != nil:
		spec.IssuerRef, issuer = *config.IssuerRef, nil
	default:
		issuer.Spec.SelfSigned = &struct{}{}
	}
	return certificate, issuer
}

// ReadOrder returns what cert-manager has issued, or the zero pair.
func ReadOrder(secret *corev1.Secret) (pki.Pair, error) {
	if secret == nil || len(secret.Data[tlsSlot.chain]) == 0 {
		return pki.Pair{}, nil
	}
	return tlsSlot.read(secret)
}
