package v1alpha1

// SiteReport is what an agent tells of its site.
type SiteReport struct {
	// KubernetesVersion is that of the site's API server.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
}
