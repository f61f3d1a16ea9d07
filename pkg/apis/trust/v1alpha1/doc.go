// Package v1alpha1 is the API group trust.lintel.dev.
//
// +k8s:deepcopy-gen=package
// +groupName=trust.lintel.dev
package v1alpha1
