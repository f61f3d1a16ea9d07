package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Site is an edge cluster. Bundles select Sites by their labels, which only the
// hub's operators can write.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=lintel;fleet
// +kubebuilder:metadata:labels="app.kubernetes.io/name=lintel"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Edge",type=string,JSONPath=`.status.report.state`
// +kubebuilder:printcolumn:name="Proxies",type=integer,JSONPath=`.status.report.proxiesTotal`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.report.agentVersion`
// +kubebuilder:printcolumn:name="Kubernetes",type=string,JSONPath=`.status.report.kubernetesVersion`
// +kubebuilder:printcolumn:name="Certificate expiry",type=string,JSONPath=`.status.report.certificate.notAfter`,priority=1
// +kubebuilder:printcolumn:name="Mesh",type=string,JSONPath=`.status.report.meshes[0].state`,priority=1
// +kubebuilder:printcolumn:name="Credential",type=string,JSONPath=`.spec.credential`,priority=1
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=`.status.namespace`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	// +kubebuilder:default={}
	Spec SiteSpec `json:"spec"`
	// +optional
	Status SiteStatus `json:"status,omitzero"`
}

// SiteList is a list of Sites.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type SiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Site `json:"items"`
}

// CredentialKind says how an agent proves to the hub's API server which site it is.
//
// +kubebuilder:validation:Enum=Certificate;Token
type CredentialKind string

const (
	// CredentialCertificate is a client certificate, which the hub's cluster signs.
	CredentialCertificate CredentialKind = "Certificate"
	// CredentialToken is a ServiceAccount token, for clusters that sign no client certificates.
	CredentialToken CredentialKind = "Token"
)

// SiteSpec is what the hub's operators decide about a site.
//
// +kubebuilder:validation:XValidation:rule="!oldSelf.?revoked.orValue(false) || self.?revoked.orValue(false)",message="a revocation is final; `lintel fleet token` lets the site join anew"
type SiteSpec struct {
	// Credential is the kind that the site gets when it joins, and at each
	// rotation. The default is the hub's --credential.
	Credential CredentialKind `json:"credential,omitempty"`
	// CredentialLifetime is the longest that a credential lasts, from 10m to 8760h.
	// The hub's cluster may cut it short. The default is the hub's --credential-lifetime.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10m') && duration(self) <= duration('8760h')",message="give a duration from 10m to 8760h"
	CredentialLifetime *metav1.Duration `json:"credentialLifetime,omitempty"`
	// Revoked shuts the site out for good. It goes on serving what it has.
	Revoked bool `json:"revoked,omitempty"`
}

// SiteStatus is written by the hub, except for Report.
type SiteStatus struct {
	// Conditions has Joined and Ready. Ready is Unknown while the site is silent.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Namespace holds the site's Assignments and Lease. It is set once the site's rights are in place.
	Namespace string `json:"namespace,omitempty"`
	// PublicKey is the key of the site's latest credential, as PKIX DER. Whoever
	// holds its private half can get a new credential, until the site is revoked.
	PublicKey []byte `json:"publicKey,omitempty"`
	// RecoveryURL is where the agent proves that, if its credential has expired.
	RecoveryURL string `json:"recoveryURL,omitempty"`
	// Report is the only part of a Site that its agent can write.
	Report *SiteReport `json:"report,omitempty"`
}
