package entry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/reconciler/site/resources"
)

// Operator acts on a hub with the rights of the person who runs it.
type Operator struct {
	kube  kubernetes.Interface
	sites fleetclient.SiteInterface
}

// NewOperator returns an Operator for the hub at config.
func NewOperator(config *rest.Config) (*Operator, error) {
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	fleet, err := versioned.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Operator{kube: kube, sites: fleet.FleetV1alpha1().Sites()}, nil
}

// Invitation says which site may join, and how.
type Invitation struct {
	Name string
	// Labels and Credential are set on the Site, if given.
	Labels     map[string]string
	Credential v1alpha1.CredentialKind
	// Lifetime is the bootstrap token's.
	Lifetime time.Duration
	// Replace allows a site that has joined to be shut out, in favour of the new one.
	Replace bool
}

// Invite makes sure of a Site that nobody has joined as, and returns its bootstrap token.
func (o *Operator) Invite(ctx context.Context, invitation Invitation) (*v1alpha1.Site, identity.Token, error) {
	var site *v1alpha1.Site
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		site, err = o.vacantSite(ctx, invitation)
		return err
	})
	if err == nil {
		site, err = o.awaitNamespace(ctx, site)
	}
	if err != nil {
		return nil, identity.Token{}, err
	}
	token, err := BootstrapToken(ctx, o.kube.CoreV1(), site, invitation.Lifetime)
	return site, token, err
}

func (o *Operator) vacantSite(ctx context.Context, invitation Invitation) (*v1alpha1.Site, error) {
	found, err := o.sites.Get(ctx, invitation.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return o.create(ctx, invitation.applyTo(&v1alpha1.Site{}), metav1.CreateOptions{})
	} else if err != nil {
		return nil, err
	}
	switch taken := len(found.Status.PublicKey) > 0; {
	case found.DeletionTimestamp != nil:
		return nil, fmt.Errorf("site %s is being deleted, and waits for the finalizers %q", found.Name, found.Finalizers)
	case taken && !found.Spec.Revoked && !invitation.Replace:
		return nil, fmt.Errorf("site %s has joined already; --replace shuts that cluster out and lets another join", found.Name)
	case taken || found.Spec.Revoked:
		return o.replace(ctx, found, invitation)
	}
	if wanted := invitation.applyTo(found.DeepCopy()); !equality.Semantic.DeepEqual(wanted, found) {
		return o.sites.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	return found, nil
}

func (i Invitation) applyTo(site *v1alpha1.Site) *v1alpha1.Site {
	site.Name = i.Name
	if site.Labels == nil {
		site.Labels = map[string]string{}
	}
	maps.Copy(site.Labels, i.Labels)
	if i.Credential != "" {
		site.Spec.Credential = i.Credential
	}
	return site
}

func (o *Operator) create(ctx context.Context, site *v1alpha1.Site, options metav1.CreateOptions) (*v1alpha1.Site, error) {
	created, err := o.sites.Create(ctx, site, options)
	if apierrors.IsNotFound(err) {
		return nil, errors.New("this cluster is not a hub; apply config/hub/ to it, or choose another with --context")
	}
	return created, err
}

// replace gives the name a new UID, which no credential names.
func (o *Operator) replace(ctx context.Context, old *v1alpha1.Site, invitation Invitation) (*v1alpha1.Site, error) {
	next := invitation.applyTo(&v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Labels: old.Labels, Annotations: old.Annotations}, Spec: old.Spec})
	next.Spec.Revoked = false
	// Admission comes before the check of the name, so this shows that the old Site's labels will not be lost.
	if _, err := o.create(ctx, next, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	if err := o.Revoke(ctx, old.Name); err != nil {
		return nil, err
	}
	if err := o.sites.Delete(ctx, old.Name, *metav1.NewPreconditionDeleteOptions(string(old.UID))); err != nil {
		return nil, err
	}
	return o.create(ctx, next, metav1.CreateOptions{})
}

func (o *Operator) awaitNamespace(ctx context.Context, site *v1alpha1.Site) (now *v1alpha1.Site, err error) {
	reason := "is the hub's controller running?"
	delay := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Steps: 10, Cap: 2 * time.Second}.DelayFunc()
	err = delay.Until(ctx, false, true, func(ctx context.Context) (_ bool, err error) {
		if now, err = o.sites.Get(ctx, site.Name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		if len(now.Status.PublicKey) > 0 {
			return false, fmt.Errorf("site %s has just joined, with an earlier token", site.Name)
		}
		if ready := meta.FindStatusCondition(now.Status.Conditions, v1alpha1.SiteReady); ready != nil {
			reason = ready.Message
		}
		return now.Status.Namespace == site.HubNamespace(), nil
	})
	if wait.Interrupted(err) {
		return nil, fmt.Errorf("site %s has no namespace yet: %s", site.Name, reason)
	}
	return now, err
}

// Revoke shuts a site out. It takes the site's rights itself, so that it holds even while the hub's controller is away.
func (o *Operator) Revoke(ctx context.Context, name string) error {
	site, err := o.sites.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"revoked":true}}`), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	rbac := o.kube.RbacV1()
	for _, err := range []error{
		rbac.RoleBindings(site.HubNamespace()).Delete(ctx, resources.NamespaceRole, metav1.DeleteOptions{}),
		rbac.ClusterRoleBindings().Delete(ctx, identity.Of(site).ClusterName(), metav1.DeleteOptions{}),
	} {
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("site %s is marked as revoked, but keeps its rights until the hub's controller takes them: %w", name, err)
		}
	}
	return nil
}
