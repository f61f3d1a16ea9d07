package v1alpha1

import (
	"context"
	"path/filepath"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/apis"
)

var registryPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)*$`)

// ControlPlane has Lintel install Linkerd and keep it as its manifests say. Removing it leaves Linkerd running.
type ControlPlane struct {
	// Manifests together hold the output of `linkerd install` or of Helm, with or without the CRDs.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	Manifests []ManifestSource `json:"manifests"`
	// Registry replaces all that precedes the last slash in each image's name. The default is the controller's --registry.
	Registry string `json:"registry,omitempty"`
}

// ManifestSource has exactly one of its fields.
type ManifestSource struct {
	// ConfigMap is one in the trust controller's namespace. Each of its keys is a file.
	ConfigMap string `json:"configMap,omitempty"`
	// Folder is one below the controller's --manifests-dir. Its .yaml, .yml and .json files are read, at any depth.
	Folder string `json:"folder,omitempty"`
}

// ControlPlaneStatus is the result of the last pass over the manifests.
type ControlPlaneStatus struct {
	// Objects is the number of those that are as the manifests say.
	Objects int32 `json:"objects,omitempty"`
	// Unready names the workloads that have not rolled out.
	// +listType=atomic
	Unready []string `json:"unready,omitempty"`
	// Withheld names the objects of the manifests that are not applied, such as certificates.
	// +listType=atomic
	Withheld []string `json:"withheld,omitempty"`
}

// Validate implements apis.Validatable.
func (c *ControlPlane) Validate(context.Context) (errs *apis.FieldError) {
	if c == nil {
		return nil
	}
	if len(c.Manifests) == 0 {
		errs = apis.ErrMissingField("manifests")
	}
	for i, source := range c.Manifests {
		errs = errs.Also(source.validate().ViaFieldIndex("manifests", i))
	}
	return errs.Also(ValidateRegistry(c.Registry).ViaField("registry"))
}

// ValidateRegistry accepts an empty name, and what may precede an image's own.
func ValidateRegistry(registry string) *apis.FieldError {
	if registry == "" || registryPattern.MatchString(registry) {
		return nil
	}
	return apis.ErrInvalidValue(registry, apis.CurrentField, "write a host and a path, such as registry.example/linkerd")
}

func (s ManifestSource) validate() *apis.FieldError {
	switch {
	case s.ConfigMap == "" && s.Folder == "":
		return apis.ErrMissingOneOf("configMap", "folder")
	case s.ConfigMap != "" && s.Folder != "":
		return apis.ErrMultipleOneOf("configMap", "folder")
	case s.ConfigMap != "" && len(validation.IsDNS1123Subdomain(s.ConfigMap)) > 0:
		return apis.ErrInvalidValue(s.ConfigMap, "configMap", "name a ConfigMap of the trust controller's namespace, with no slash")
	case s.Folder != "" && !filepath.IsLocal(s.Folder):
		return apis.ErrInvalidValue(s.Folder, "folder", "write a path below --manifests-dir, or a dot for that folder")
	default:
		return nil
	}
}
