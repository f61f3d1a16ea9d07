package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The API server takes more as a date-time or an int32 than Go can read, and one
// Site that cannot be read fails every list of Sites. Hence the patterns and ranges.

// SiteReport is what an agent tells of its site. It goes to no one but the
// site's hub, and only when it has changed. Every part of it is bounded.
type SiteReport struct {
	// KubernetesVersion is that of the site's API server.
	// +kubebuilder:validation:MaxLength=256
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// +kubebuilder:validation:MaxLength=256
	AgentVersion string `json:"agentVersion,omitempty"`
	// State sums up the site's controllers and proxies: InSync, Degraded, Silent or Absent.
	// +kubebuilder:validation:MaxLength=32
	State EdgeState `json:"state,omitempty"`
	// FeatureGates is the leading controller's --feature-gates, with every gate in it.
	// +kubebuilder:validation:MaxLength=256
	FeatureGates string `json:"featureGates,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	Controllers []ControllerReport `json:"controllers,omitempty"`
	// Proxies has those that are not in sync first. The totals cover all.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Proxies []ProxyReport `json:"proxies,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	ProxiesTotal int32 `json:"proxiesTotal,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	ProxiesInSync int32 `json:"proxiesInSync,omitempty"`
	// Objects counts the routing objects that Lintel serves, whoever wrote them.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Objects []ObjectCount `json:"objects,omitempty"`
	// ObjectsWithFindings counts those that `lintel status` at the site has something to say about.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	ObjectsWithFindings int32 `json:"objectsWithFindings,omitempty"`
	// Certificate is the first to expire of those that the proxies show.
	Certificate *CertificateReport `json:"certificate,omitempty"`
	// Meshes has the site's Meshes of trust.lintel.dev.
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	Meshes []MeshReport `json:"meshes,omitempty"`
}

// EdgeState sums up a site's controllers and proxies.
type EdgeState string

// The states.
const (
	// EdgeInSync means that there is a proxy, and that every proxy has the whole configuration.
	EdgeInSync EdgeState = "InSync"
	// EdgeDegraded means that there is no proxy, or one that is behind, unready or disconnected.
	EdgeDegraded EdgeState = "Degraded"
	// EdgeSilent means that the controller has stopped publishing, so that the rest of the report is old.
	EdgeSilent EdgeState = "Silent"
	// EdgeAbsent means that no controller has ever published.
	EdgeAbsent EdgeState = "Absent"
)

// ControllerReport is one replica of a site's controller.
type ControllerReport struct {
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	Leader  bool   `json:"leader,omitempty"`
	// Synced says that the replica has translated the whole cluster.
	Synced bool `json:"synced"`
}

// ProxyReport is one proxy of a site.
type ProxyReport struct {
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// Gateway is the one that the proxy belongs to, as namespace/name. An Ingress proxy has none.
	// +kubebuilder:validation:MaxLength=256
	Gateway string `json:"gateway,omitempty"`
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// State is InSync, Behind, Unready or Disconnected.
	// +kubebuilder:validation:MaxLength=256
	State string `json:"state"`
	// Rejected counts the resources that the proxy cannot serve.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Rejected int32 `json:"rejected,omitempty"`
}

// ObjectCount is how many objects of a kind a site serves.
type ObjectCount struct {
	// +kubebuilder:validation:MaxLength=256
	Kind string `json:"kind"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Count int32 `json:"count"`
}

// CertificateReport says when a certificate expires.
type CertificateReport struct {
	// Secret holds it, as namespace/name.
	// +kubebuilder:validation:MaxLength=256
	Secret string `json:"secret"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[1-9][0-9-]{9}T[0-9:]{8}Z$`
	NotAfter metav1.Time `json:"notAfter"`
}

// MeshReport is a Mesh's status in brief.
type MeshReport struct {
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=256
	State string `json:"state,omitempty"`
	// Message says why the Mesh is not ready.
	// +kubebuilder:validation:MaxLength=256
	Message string `json:"message,omitempty"`
	// RotationStep is set while a rotation is in progress.
	// +kubebuilder:validation:MaxLength=256
	RotationStep string `json:"rotationStep,omitempty"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[1-9][0-9-]{9}T[0-9:]{8}Z$`
	AnchorNotAfter *metav1.Time `json:"anchorNotAfter,omitempty"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[1-9][0-9-]{9}T[0-9:]{8}Z$`
	IssuerNotAfter *metav1.Time `json:"issuerNotAfter,omitempty"`
}
