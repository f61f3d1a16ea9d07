package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Bundle is a set of manifests for the sites that it selects. Each change of
// its content becomes a BundleRevision, which goes out in waves and comes back
// if it harms traffic. Deleting a Bundle deletes its objects at every site.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=lintel
// +kubebuilder:metadata:labels="app.kubernetes.io/name=lintel"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name of a Bundle has at most 63 characters"
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name=Good,type=integer,JSONPath=`.status.goodRevision`
// +kubebuilder:printcolumn:name=Wave,type=string,JSONPath=`.status.waves[?(@.state=="Open")].name`
// +kubebuilder:printcolumn:name=Sites,type=integer,JSONPath=`.status.sites.selected`
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=`.status.sites.updated`
// +kubebuilder:printcolumn:name=Offline,type=integer,JSONPath=`.status.sites.offline`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Bundle struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BundleSpec `json:"spec"`
	// +optional
	Status BundleStatus `json:"status,omitzero"`
}

// BundleList is a list of Bundles.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type BundleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Bundle `json:"items"`
}

// BundleSpec is the content, and the way that it goes out.
type BundleSpec struct {
	Content `json:",inline"`

	// Rollout is not part of a revision: a change to it applies to the rollout in progress.
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`
	// Paused keeps the newest revision from reaching more sites. A failure is still rolled back.
	Paused bool `json:"paused,omitempty"`
	// HistoryLimit is how many revisions are kept besides those in use. The default is 10.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	HistoryLimit *int32 `json:"historyLimit,omitempty"`
	// Request is a step that an operator asks for. The hub clears it once it has acted.
	Request *Request `json:"request,omitempty"`
}

// Content decides what each site runs.
type Content struct {
	// SiteSelector chooses Sites by their labels. {} chooses all.
	SiteSelector metav1.LabelSelector `json:"siteSelector"`
	// Manifests are whole objects. Within their strings, $(site.name),
	// $(site.labels.KEY) and $(values.NAME) stand for a site's own text.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=500
	// +listType=atomic
	Manifests []runtime.RawExtension `json:"manifests"`
	// Values are the same for all sites, unless overridden.
	Values map[string]string `json:"values,omitempty"`
	// Overrides give some sites other values. A later one wins.
	// +listType=atomic
	Overrides []Override `json:"overrides,omitempty"`
}

// Override has values for one site, or for those that a selector chooses.
type Override struct {
	// Site is a Site's name.
	Site string `json:"site,omitempty"`
	// Selector chooses Sites by their labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	Values   map[string]string     `json:"values"`
}

// Rollout is how a revision goes out, and how it is judged.
type Rollout struct {
	// Waves go in order. A site belongs to the first that takes it, and the
	// sites that none takes form a last wave, named "rest".
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	Waves []Wave `json:"waves,omitempty"`
	// Soak is how long each site watches its traffic after a change. The default is 1m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$`
	Soak *metav1.Duration `json:"soak,omitempty"`
	// Deadline is how long a site may take to serve a change before it has failed. The default is 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$`
	Deadline *metav1.Duration `json:"deadline,omitempty"`
	// MinRequests is the fewest requests to a wave's changed hosts that prove anything. The default is 50.
	// +kubebuilder:validation:Minimum=1
	MinRequests *int64 `json:"minRequests,omitempty"`
	// MaxErrorIncrease is how far the error rate may rise, in percentage points. The default is 2; 100 allows anything.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxErrorIncrease *int32 `json:"maxErrorIncrease,omitempty"`
	// WithoutProof is what follows a wave with too few requests: Wait, the default, or Proceed.
	WithoutProof ProofPolicy `json:"withoutProof,omitempty"`
}

// ProofPolicy is what follows a wave that proved nothing.
// +kubebuilder:validation:Enum=Wait;Proceed
type ProofPolicy string

// The policies.
const (
	WaitForProof        ProofPolicy = "Wait"
	ProceedWithoutProof ProofPolicy = "Proceed"
)

// Wave is a group of sites, chosen by label or by share.
type Wave struct {
	// Name is the wave's name in status. The default is "wave-" and its number.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name,omitempty"`
	// Selector takes the sites with these labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Percent takes sites until this share of the Bundle's, rounded up, is in this wave or an earlier one.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Percent *int32 `json:"percent,omitempty"`
	// Soak replaces the rollout's for this wave.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$`
	Soak *metav1.Duration `json:"soak,omitempty"`
}

// Step is what an operator can ask of a rollout.
// +kubebuilder:validation:Enum=Advance;Retry;RollBack
type Step string

// The steps.
const (
	// StepAdvance passes a wave that waits for proof.
	StepAdvance Step = "Advance"
	// StepRetry rolls the same content out again, as a new revision.
	StepRetry Step = "Retry"
	// StepRollBack takes every site back to a good revision at once.
	StepRollBack Step = "RollBack"
)

// Request names what it is about, so that it is never applied to a later revision or wave.
type Request struct {
	Step Step `json:"step"`
	// Revision is the Bundle's newest.
	// +kubebuilder:validation:Minimum=1
	Revision int64 `json:"revision"`
	// Wave is the name of the wave to advance from.
	Wave string `json:"wave,omitempty"`
	// To is the revision to roll back to. It may be left out during a rollout, for the last good one.
	// +kubebuilder:validation:Minimum=0
	To int64 `json:"to,omitempty"`
}

// RolloutPhase is the state of a Bundle's newest revision.
// +kubebuilder:validation:Enum=Progressing;Complete;RolledBack
type RolloutPhase string

// The phases.
const (
	RolloutProgressing RolloutPhase = "Progressing"
	RolloutComplete    RolloutPhase = "Complete"
	RolloutRolledBack  RolloutPhase = "RolledBack"
)

// BundleStatus is the whole state of a rollout. The hub writes it before it acts on it.
type BundleStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready and Proven.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Revision is the newest.
	Revision int64 `json:"revision,omitempty"`
	// GoodRevision is the last that passed every wave, or that an operator went back to.
	GoodRevision int64        `json:"goodRevision,omitempty"`
	Phase        RolloutPhase `json:"phase,omitempty"`
	// Failure says why the revision was rolled back.
	Failure string `json:"failure,omitempty"`
	// +listType=atomic
	Waves []WaveStatus `json:"waves,omitempty"`
	// Sites counts against the newest revision, or after a rollback against the good one.
	// +optional
	Sites SiteCounts `json:"sites"`
	// Problems names the first sites that failed, or for which the manifests are invalid.
	// +listType=atomic
	Problems []SiteProblem `json:"problems,omitempty"`
}

// WaveState is how far a wave has come.
type WaveState string

// The states.
const (
	WavePending WaveState = "Pending"
	WaveOpen    WaveState = "Open"
	WavePassed  WaveState = "Passed"
	WaveFailed  WaveState = "Failed"
)

// WaveStatus is the progress of one wave. It stands still once the wave has proof, or has failed.
type WaveStatus struct {
	Name  string     `json:"name"`
	State WaveState  `json:"state"`
	Sites SiteCounts `json:"sites"`
	// OpenedAt is when the wave's sites were given the revision.
	OpenedAt *metav1.Time `json:"openedAt,omitempty"`
	// ServedAt is when all of them that answer first served it.
	ServedAt *metav1.Time `json:"servedAt,omitempty"`
	// Verdict is what the wave's traffic says, once its soak is over or it has failed.
	Verdict Verdict `json:"verdict,omitempty"`
	// Before is the traffic on the changed hosts before the change, with each site weighted as in After.
	// +optional
	Before Counts `json:"before,omitzero"`
	// After is the sum of their traffic since.
	// +optional
	After Counts `json:"after,omitzero"`
}

// SiteCounts counts sites. An offline site may also be among the others.
type SiteCounts struct {
	Selected int32 `json:"selected"`
	// Updated sites serve the revision.
	Updated int32 `json:"updated"`
	// Failed sites refused or undid it, or its manifests are invalid for them.
	Failed  int32 `json:"failed"`
	Offline int32 `json:"offline"`
}

// SiteProblem is why a site does not run a revision.
type SiteProblem struct {
	Site    string `json:"site"`
	Message string `json:"message"`
}
