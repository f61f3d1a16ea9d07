package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Assignment is what one site should run of the Bundle of the same name, and
// how that went. The hub writes the spec, and the site's agent the status. A
// missing Assignment means nothing to a site: only the action Remove takes a
// Bundle's objects away.
//
// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=lintel
// +kubebuilder:metadata:labels="app.kubernetes.io/name=lintel"
// +kubebuilder:printcolumn:name=Action,type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name=Running,type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Assignment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AssignmentSpec `json:"spec"`
	// +optional
	Status AssignmentStatus `json:"status,omitzero"`
}

// AssignmentList is a list of Assignments.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type AssignmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Assignment `json:"items"`
}

// Action is what the hub asks of a site.
// +kubebuilder:validation:Enum=Apply;Revert;Remove
type Action string

// The actions. A site changes nothing for one that it does not know.
const (
	// ActionApply asks to run the manifests, and to prune the Bundle's other objects.
	ActionApply Action = "Apply"
	// ActionRevert asks to go back to what the site ran before the request
	// named in Undo. The hub uses it when it knows of no good revision itself.
	ActionRevert Action = "Revert"
	// ActionRemove asks to delete the Bundle's objects, and to forget the Bundle.
	ActionRemove Action = "Remove"
)

// AssignmentSpec is one request to a site.
// +kubebuilder:validation:XValidation:rule="self.action != 'Apply' || has(self.manifests)",message="Apply needs manifests; to take objects away, use Remove"
type AssignmentSpec struct {
	// ID names the request. A site never applies an ID again that failed there;
	// to ask again, the hub sends another. Only Check changes under one ID.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	ID     string `json:"id"`
	Action Action `json:"action"`
	// Issued rises with each ID. A site passes over a request that is older than
	// the one it holds, so that a hub restored from a backup cannot take it back.
	Issued metav1.MicroTime `json:"issued"`
	// Revision is the number of the revision to apply or to revert. It may fall as well as rise.
	Revision int64 `json:"revision,omitempty"`
	// Manifests are whole objects, with the site's values filled in.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Manifests []runtime.RawExtension `json:"manifests,omitempty"`
	// Check is how the site judges the change. Without one, as on the way back
	// to a good revision, the site takes the manifests as good.
	Check *Check `json:"check,omitempty"`
	// Undo is the ID that Revert undoes. A site that does not run it changes nothing.
	Undo string `json:"undo,omitempty"`
}

// Check is how a site judges a change.
type Check struct {
	// Soak is how long the site watches its traffic once it serves the change.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$`
	Soak metav1.Duration `json:"soak"`
	// Deadline is how long the site may take to serve the change.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$`
	Deadline metav1.Duration `json:"deadline"`
	// MinRequests is the fewest requests that prove anything.
	MinRequests int64 `json:"minRequests"`
	// MaxErrorIncrease is how far the error rate may rise, in percentage points.
	MaxErrorIncrease int32 `json:"maxErrorIncrease"`
}

// AssignmentPhase is how far a site has come with a request.
type AssignmentPhase string

// The phases.
const (
	// AssignmentApplying means that the site has taken the request, and does not serve it yet.
	AssignmentApplying AssignmentPhase = "Applying"
	// AssignmentSoaking means that the site's proxies serve the change, for less than the soak time so far.
	AssignmentSoaking AssignmentPhase = "Soaking"
	// AssignmentServing means that the soak time is over. Traffic says whether it proved anything.
	AssignmentServing AssignmentPhase = "Serving"
	// AssignmentFailed means that the site refused the request or undid it, and runs what it ran before.
	AssignmentFailed AssignmentPhase = "Failed"
	// AssignmentWithdrawn means that a Revert or a Remove is done.
	AssignmentWithdrawn AssignmentPhase = "Withdrawn"
)

// AssignmentStatus is a site's answer to the request that ID names.
type AssignmentStatus struct {
	// ID is the spec's ID that the rest is about.
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id,omitempty"`
	// +kubebuilder:validation:MaxLength=32
	Phase AssignmentPhase `json:"phase,omitempty"`
	// Reason is one word for why the request failed or is held up.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
	// Revision is the one whose objects the site has now, or 0 for none.
	Revision int64 `json:"revision,omitempty"`
	// Traffic is absent if the change touches no host, so that there is nothing to prove.
	Traffic *Traffic `json:"traffic,omitempty"`
}

// Traffic is what a site's proxies counted on the hosts that a change touches.
type Traffic struct {
	// Hosts names the first of those hosts. The counts cover all.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	Hosts []string `json:"hosts,omitempty"`
	// Before is from the time before the change.
	// +optional
	Before Counts `json:"before,omitzero"`
	// After is from the time since the site served the change.
	// +optional
	After Counts `json:"after,omitzero"`
}

// Counts are requests, and the errors among them.
type Counts struct {
	// Requests counts responses and failed TLS handshakes.
	// +kubebuilder:validation:Minimum=0
	Requests int64 `json:"requests,omitempty"`
	// ServerErrors counts responses with a status of 500 or more.
	// +kubebuilder:validation:Minimum=0
	ServerErrors int64 `json:"serverErrors,omitempty"`
	// NotFound counts responses with the status 404.
	// +kubebuilder:validation:Minimum=0
	NotFound int64 `json:"notFound,omitempty"`
	// TLSFailures counts failed handshakes.
	// +kubebuilder:validation:Minimum=0
	TLSFailures int64 `json:"tlsFailures,omitempty"`
}
