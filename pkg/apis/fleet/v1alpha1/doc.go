// Package v1alpha1 is the API group fleet.lintel.dev.
//
// +k8s:deepcopy-gen=package
// +groupName=fleet.lintel.dev
package v1alpha1
