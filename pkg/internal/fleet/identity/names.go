// Package identity is what hub and agent agree on: who a site is, how it asks for a credential, and how it keeps one.
package identity

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// config/hub/ has these names too, in its roles and admission policies.
const (
	// Group is in every site's certificate. No right is bound to it, since none could be taken from one site alone.
	Group = "lintel:sites"
	// SiteAccount, in the site's hub namespace, is who a site with a token is.
	SiteAccount = "lintel-site"
	// BootstrapAccount is who the holder of a bootstrap token is. It exists only while the site is joining or recovering.
	BootstrapAccount = "lintel-bootstrap"
	// LeaseName is the heartbeat's. Its holder is the fingerprint of the key in use.
	LeaseName = "lintel-site"

	// ProblemAnnotation on the Lease says why the agent cannot reach its own cluster.
	ProblemAnnotation = "fleet.lintel.dev/problem"

	// ClusterNamePrefix comes before the namespace in ClusterName.
	ClusterNamePrefix = "lintel-"
)

// Site is one life of a site's name.
type Site struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// Of returns a Site's identity.
func Of(site *v1alpha1.Site) Site { return Site{Name: site.Name, UID: site.UID} }

// Namespace is the site's namespace on the hub.
func (s Site) Namespace() string {
	return (&v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: s.Name, UID: s.UID}}).HubNamespace()
}

// ClusterName is the name of the site's ClusterRole, ClusterRoleBinding and CertificateSigningRequest.
func (s Site) ClusterName() string { return ClusterNamePrefix + s.Namespace() }

// SiteOfClusterName returns the name of the site that ClusterName gave name to, or "".
func SiteOfClusterName(name string) string {
	if namespace, ok := strings.CutPrefix(name, ClusterNamePrefix); ok {
		return v1alpha1.SiteOfNamespace(namespace)
	}
	return ""
}

// User is who a site with a certificate is.
func (s Site) User() string { return "lintel:site:" + s.Name + ":" + string(s.UID) }

// AccountUser is the user name of a ServiceAccount in the site's hub namespace.
func (s Site) AccountUser(account string) string {
	return "system:serviceaccount:" + s.Namespace() + ":" + account
}
