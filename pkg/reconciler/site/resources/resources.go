// Package resources makes what a site has on the hub.
package resources

import (
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// NamespaceRole is the ClusterRole of config/hub/ that says what a site may do in its own namespace, and the name of its binding there.
const NamespaceRole = "lintel-site"

// owned lets Kubernetes collect the object even with the hub away, and never holds up the Site's deletion.
func owned(site *v1alpha1.Site, namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace,
		Name:      name,
		Labels:    map[string]string{v1alpha1.SiteLabel: site.Name},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "Site", Name: site.Name, UID: site.UID,
		}},
	}
}

// MakeNamespace returns the site's namespace.
func MakeNamespace(site *v1alpha1.Site) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: owned(site, "", site.HubNamespace())}
}

// MakeAccount returns one of the site's ServiceAccounts.
func MakeAccount(site *v1alpha1.Site, name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: owned(site, site.HubNamespace(), name), AutomountServiceAccountToken: new(false)}
}

// MakeClusterRole returns a site's rights outside its namespace. It cannot watch its Site, since
// that watch would outlive a revocation, and see the next Site of that name.
func MakeClusterRole(site *v1alpha1.Site) *rbacv1.ClusterRole {
	name := identity.Of(site).ClusterName()
	fleet, certificates, requests := []string{v1alpha1.SchemeGroupVersion.Group}, []string{certificatesv1.GroupName}, []string{"certificatesigningrequests"}
	return &rbacv1.ClusterRole{
		ObjectMeta: owned(site, "", name),
		Rules: []rbacv1.PolicyRule{
			{APIGroups: fleet, Resources: []string{"sites"}, ResourceNames: []string{site.Name}, Verbs: []string{"get"}},
			// RBAC cannot narrow this rule or the next any further. The admission policies of config/hub/ do.
			{APIGroups: fleet, Resources: []string{"sites/status"}, ResourceNames: []string{site.Name}, Verbs: []string{"patch"}},
			{APIGroups: certificates, Resources: requests, Verbs: []string{"create"}},
			{APIGroups: certificates, Resources: requests, ResourceNames: []string{name}, Verbs: []string{"get", "delete"}},
		},
	}
}

// MakeClusterRoleBinding gives the site its ClusterRole, and also whoever has its bootstrap token.
func MakeClusterRoleBinding(site *v1alpha1.Site) *rbacv1.ClusterRoleBinding {
	name := identity.Of(site).ClusterName()
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: owned(site, "", name),
		RoleRef:    clusterRole(name),
		Subjects:   append(subjects(site), account(site, identity.BootstrapAccount)),
	}
}

// MakeRoleBinding lets the site into its namespace.
func MakeRoleBinding(site *v1alpha1.Site) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: owned(site, site.HubNamespace(), NamespaceRole),
		RoleRef:    clusterRole(NamespaceRole),
		Subjects:   subjects(site),
	}
}

// subjects has both kinds of credential, so that a site can rotate from one to the other.
func subjects(site *v1alpha1.Site) []rbacv1.Subject {
	return []rbacv1.Subject{
		{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: identity.Of(site).User()},
		account(site, identity.SiteAccount),
	}
}

func account(site *v1alpha1.Site, name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: site.HubNamespace(), Name: name}
}

func clusterRole(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
}
