package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OutcomeLabel holds the RolloutPhase in which a BundleRevision ended. Unlike a
// status, a label survives every kind of backup.
const OutcomeLabel = "fleet.lintel.dev/outcome"

// BundleRevision is a Bundle's content at one time. The hub makes it, and nobody can change it.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=lintel
// +kubebuilder:metadata:labels="app.kubernetes.io/name=lintel"
// +kubebuilder:printcolumn:name=Bundle,type=string,JSONPath=`.spec.bundle`
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=`.spec.number`
// +kubebuilder:printcolumn:name=Outcome,type=string,JSONPath=`.metadata.labels.fleet\.lintel\.dev/outcome`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type BundleRevision struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision cannot be changed; change its Bundle"
	Spec BundleRevisionSpec `json:"spec"`
}

// BundleRevisionList is a list of BundleRevisions.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type BundleRevisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BundleRevision `json:"items"`
}

// BundleRevisionSpec is numbered content.
type BundleRevisionSpec struct {
	// Bundle is the Bundle's name.
	Bundle string `json:"bundle"`
	// Number counts from 1.
	// +kubebuilder:validation:Minimum=1
	Number int64 `json:"number"`

	Content `json:",inline"`
}
