package identity

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

const (
	// TokenSigner asks the hub itself for a token. Every cluster stores such requests, even if it signs none.
	TokenSigner = "fleet.lintel.dev/site-token" //nolint:gosec // A name, not a credential.
	// SealedToken is the condition whose message holds that token, sealed to the request's key.
	SealedToken certificatesv1.RequestConditionType = "SealedToken"
)

var usages = []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth}

// Signer returns who issues a site's kind of credential.
func Signer(site *v1alpha1.Site) string {
	if site.Spec.Credential == v1alpha1.CredentialToken {
		return TokenSigner
	}
	return certificatesv1.KubeAPIServerClientSignerName
}

func (s Site) subject() *pkix.Name {
	return &pkix.Name{CommonName: s.User(), Organization: []string{Group}}
}

// MakeRequest returns the request for a site's next credential.
func MakeRequest(site *v1alpha1.Site, key *Key) (*certificatesv1.CertificateSigningRequest, error) {
	request, err := cert.MakeCSR(key.private, Of(site).subject(), nil, nil)
	if err != nil {
		return nil, err
	}
	return &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: Of(site).ClusterName(), Labels: map[string]string{v1alpha1.SiteLabel: site.Name}},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:           request,
			SignerName:        Signer(site),
			Usages:            usages,
			ExpirationSeconds: new(int32(site.CredentialLifetime() / time.Second)),
		},
	}, nil
}

// CheckRequest returns the key of a request that asks for no more than MakeRequest does. It does not look at who asks.
func CheckRequest(site *v1alpha1.Site, spec certificatesv1.CertificateSigningRequestSpec) (PublicKey, error) {
	switch {
	case spec.SignerName != Signer(site):
		return nil, fmt.Errorf("spec.signerName must be %s, for the Site's spec.credential", Signer(site))
	case !slices.Equal(spec.Usages, usages):
		return nil, fmt.Errorf("spec.usages must be %q", usages)
	case spec.ExpirationSeconds == nil || time.Duration(*spec.ExpirationSeconds)*time.Second > site.CredentialLifetime():
		return nil, fmt.Errorf("spec.expirationSeconds must be set, and within the Site's spec.credentialLifetime, %v", site.CredentialLifetime())
	}
	// The signer reads the first block too.
	block, _ := pem.Decode(spec.Request)
	if block == nil || block.Type != cert.CertificateRequestBlockType {
		return nil, errors.New("spec.request is not a certificate request in PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err == nil {
		err = request.CheckSignature()
	}
	if err != nil {
		return nil, fmt.Errorf("spec.request: %w", err)
	}
	subject := request.Subject
	if len(subject.Names) != 2 || subject.CommonName != Of(site).User() || !slices.Equal(subject.Organization, []string{Group}) {
		return nil, fmt.Errorf("the subject must be %s", Of(site).subject())
	}
	if len(request.Extensions) > 0 {
		return nil, errors.New("the request must have no alternative names or other extensions")
	}
	public, err := x509.MarshalPKIXPublicKey(request.PublicKey)
	if err != nil {
		return nil, errKeyType
	}
	if _, err := PublicKey(public).parse(); err != nil {
		return nil, err
	}
	return public, nil
}

// Condition returns a request's condition of one type, or nil.
func Condition(request *certificatesv1.CertificateSigningRequest, kind certificatesv1.RequestConditionType) *certificatesv1.CertificateSigningRequestCondition {
	for i, condition := range request.Status.Conditions {
		if condition.Type == kind {
			return &request.Status.Conditions[i]
		}
	}
	return nil
}
