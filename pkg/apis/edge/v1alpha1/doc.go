// Package v1alpha1 is the API group edge.lintel.dev.
//
// +k8s:deepcopy-gen=package
// +groupName=edge.lintel.dev
package v1alpha1
