package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RotateAnnotation on a Mesh asks for a rotation of the anchor. Each new value asks for one.
const RotateAnnotation = "trust.lintel.dev/rotate"

// Mesh keeps the certificates of one Linkerd control plane valid, and may install it.
// Deleting a Mesh leaves the control plane and every key in place.
//
// +genclient
// +genclient:nonNamespaced
// +genreconciler
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=lintel
// +kubebuilder:metadata:labels="app.kubernetes.io/name=lintel"
// +kubebuilder:metadata:labels="lintel.dev/scope=cluster"
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=".status.state"
// +kubebuilder:printcolumn:name=Step,type=string,JSONPath=".status.rotation.step"
// +kubebuilder:printcolumn:name="Anchor expires",type=string,JSONPath=".status.anchor.notAfter"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type Mesh struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec MeshSpec `json:"spec"`
	// +optional
	Status MeshStatus `json:"status,omitzero"`
}

// MeshList is a list of Meshes.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type MeshList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Mesh `json:"items"`
}

// MeshSpec needs no field: an empty one adopts the Linkerd in the namespace linkerd, or makes its certificates.
type MeshSpec struct {
	// Namespace is the control plane's. It cannot change.
	// +kubebuilder:default=linkerd
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="it cannot change; make another Mesh"
	Namespace string `json:"namespace,omitempty"`
	// Suspend stops every change, renewals too. Status stays current.
	Suspend bool `json:"suspend,omitempty"`

	// Anchor is the validity of each new trust anchor. Its default lifetime is 26280h, three years.
	// +optional
	Anchor Validity `json:"anchor,omitzero"`
	// Issuer is the validity of each new issuer, which never outlives its anchor. Its default lifetime is 8760h.
	// +optional
	Issuer Validity `json:"issuer,omitzero"`
	// Webhooks is the validity of the three webhook certificates. Their default lifetime is 8760h.
	// +optional
	Webhooks Validity `json:"webhooks,omitzero"`
	// CertManager has cert-manager issue all certificates. Lintel still decides when Linkerd gets each.
	CertManager *CertManager `json:"certManager,omitempty"`

	// Rotation tunes the replacement of the anchor.
	// +optional
	Rotation RotationPolicy `json:"rotation,omitzero"`
	// Restarts paces the restarts of workloads and of the control plane.
	// +optional
	Restarts RestartPolicy `json:"restarts,omitzero"`

	// ControlPlane has Lintel install Linkerd. Without it, that is left to you.
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	// Edge brings Lintel's own proxies into the mesh.
	Edge *Edge `json:"edge,omitempty"`
}

// Validity says how long a certificate lasts, and when it is replaced.
type Validity struct {
	// Lifetime is from 1m to 99999h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Lifetime *metav1.Duration `json:"lifetime,omitempty"`
	// RenewBefore is how long before its expiry a certificate is replaced: at most two thirds of
	// its lifetime. The default is a third of the lifetime that the certificate really has.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	RenewBefore *metav1.Duration `json:"renewBefore,omitempty"`
}

// CertManager configures the issuing of certificates by cert-manager.
type CertManager struct {
	// IssuerRef signs the anchors. Without it they are self-signed.
	IssuerRef *IssuerReference `json:"issuerRef,omitempty"`
}

// IssuerReference names an issuer of cert-manager's.
type IssuerReference struct {
	// Name is that of a ClusterIssuer, or of an Issuer in the control plane's namespace.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Kind is Issuer by default.
	Kind string `json:"kind,omitempty"`
	// Group is cert-manager.io by default.
	Group string `json:"group,omitempty"`
}

// RotationPolicy tunes the replacement of the anchor.
type RotationPolicy struct {
	// Leaves says how the proxies come by certificates of the new issuer. The default is Wait.
	Leaves LeafPolicy `json:"leaves,omitempty"`
	// Propagation is the longest that a changed Secret or ConfigMap takes to reach a pod, with the
	// difference between the clocks of the controller and the API server. From 1s to 1h; the default is 2m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Propagation *metav1.Duration `json:"propagation,omitempty"`
}

// LeafPolicy says what becomes of the proxies' certificates that the old issuer signed.
//
// +kubebuilder:validation:Enum=Wait;Restart
type LeafPolicy string

const (
	// LeavesWait waits until they have expired, which spares one restart of every workload.
	LeavesWait LeafPolicy = "Wait"
	// LeavesRestart restarts their pods.
	LeavesRestart LeafPolicy = "Restart"
)
