package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// WorkloadInjection keeps the chosen pods in a mesh. It restarts the owners of those that
// have no proxy, an old proxy or an old bundle, at the pace that the Mesh sets.
// Deleting it takes nothing out of the mesh.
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
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name=Meshed,type=integer,JSONPath=".status.pods.meshed"
// +kubebuilder:printcolumn:name="No proxy",type=integer,JSONPath=".status.pods.noProxy"
// +kubebuilder:printcolumn:name="Old proxy",type=integer,JSONPath=".status.pods.oldProxy"
// +kubebuilder:printcolumn:name="Old bundle",type=integer,JSONPath=".status.pods.oldBundle"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type WorkloadInjection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WorkloadInjectionSpec `json:"spec"`
	// +optional
	Status WorkloadInjectionStatus `json:"status,omitzero"`
}

// WorkloadInjectionList is a list of WorkloadInjections.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type WorkloadInjectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkloadInjection `json:"items"`
}

// WorkloadInjectionSpec needs Namespaces, NamespaceSelector or both, and chooses what either does.
type WorkloadInjectionSpec struct {
	// Mesh is the name of the Mesh. The default is linkerd.
	// +kubebuilder:default=linkerd
	Mesh string `json:"mesh,omitempty"`
	// Namespaces are chosen by name.
	// +kubebuilder:validation:MaxItems=256
	// +listType=set
	Namespaces []string `json:"namespaces,omitempty"`
	// NamespaceSelector chooses namespaces by label. An empty one chooses all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// PodSelector narrows the choice to some of their pods.
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
	// Annotate sets linkerd.io/inject where it is missing: on the namespace, or with a
	// PodSelector on the workload's template. If false, pods that lack it are only
	// reported. The default is true.
	Annotate *bool `json:"annotate,omitempty"`
	// HealOutsideWindow restarts workloads that have a pod with no proxy at any time.
	// Old proxies and bundles still wait for the Mesh's maintenance window.
	HealOutsideWindow bool `json:"healOutsideWindow,omitempty"`
}

// WorkloadInjectionStatus counts the chosen pods, and names those that are wrong.
type WorkloadInjectionStatus struct {
	duckv1.Status `json:",inline"`

	// +optional
	Pods PodCounts `json:"pods"`
	// PendingWorkloads counts the workloads that have a wrong pod.
	PendingWorkloads int32 `json:"pendingWorkloads,omitempty"`
	// BlockedWorkloads counts those among them for which waiting may not be enough.
	BlockedWorkloads int32 `json:"blockedWorkloads,omitempty"`
	// Workloads names the first 20, the blocked ones first.
	Workloads []PendingWorkload `json:"workloads,omitempty"`
}

// PodCounts has each chosen pod once, unless it has finished or is terminating.
type PodCounts struct {
	Meshed  int32 `json:"meshed"`
	NoProxy int32 `json:"noProxy"`
	// OldBundle includes pods whose proxy is old as well.
	OldBundle int32 `json:"oldBundle"`
	OldProxy  int32 `json:"oldProxy"`
	// Exempt pods have opted out, can never be injected, or belong to another mesh.
	Exempt int32 `json:"exempt"`
}

// PendingWorkload is a workload with pods that are wrong.
type PendingWorkload struct {
	WorkloadState `json:",inline"`
	// Pods names the first three.
	Pods []WrongPod `json:"pods"`
}

// WrongPod is a pod that should be replaced.
type WrongPod struct {
	Name    string     `json:"name"`
	Problem PodProblem `json:"problem"`
}

// PodProblem says what is wrong with a pod.
type PodProblem string

// The problems of a pod.
const (
	PodNoProxy   PodProblem = "NoProxy"
	PodOldBundle PodProblem = "OldBundle"
	// PodOldProxy is any version other than the one that the injector would give.
	PodOldProxy PodProblem = "OldProxy"
)
