// Package site keeps each Site's namespace and rights on the hub, and says whether its agent is heard from.
package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	fleetlisters "lintel.dev/lintel/pkg/client/fleet/listers/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/entry"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// conflictDelay lets the cache catch up with a Site that another has written.
const conflictDelay = 200 * time.Millisecond

// Reconciler needs no finalizer: it finds what a deleted Site left by its label, and waits for no agent.
type Reconciler struct {
	reconciler.LeaderAwareFuncs

	kube       kubernetes.Interface
	client     fleetclient.SiteInterface
	sites      fleetlisters.SiteLister
	accounts   corelisters.ServiceAccountLister
	parts      []part
	heartbeats *heartbeats
	recorder   record.EventRecorder

	recoveryURL string
}

// Reconcile implements controller.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, name string) error {
	if !r.IsLeaderFor(types.NamespacedName{Name: name}) {
		return controller.NewSkipKey(name)
	}
	stored, _ := r.sites.Get(name) // A lister's only error is that there is none.
	if r.needsWork(name, stored) {
		// No right is given or taken on the word of a cache.
		var err error
		if stored, err = r.client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			stored = nil
		} else if err != nil {
			return err
		}
		if err := r.removeStrays(ctx, name, stored); err != nil {
			return fmt.Errorf("taking the rights of a site that is gone: %w", err)
		}
		if err := r.prepare(ctx, stored); err != nil {
			site := stored.DeepCopy()
			site.MarkUnprepared(err)
			return errors.Join(err, r.write(ctx, stored, site))
		}
	}
	if stored == nil || stored.DeletionTimestamp != nil {
		return nil
	}

	site := stored.DeepCopy()
	if site.Spec.Revoked {
		site.MarkRevoked()
		return r.write(ctx, stored, site)
	}
	site.Status.Namespace, site.Status.RecoveryURL = site.HubNamespace(), r.recoveryURL
	pulse, err := r.listen(ctx, site)
	if err != nil {
		return err
	}
	if err := r.closeEntry(ctx, site, pulse); err != nil {
		return err
	}
	switch overdue := pulse.overdue(time.Now()); {
	case pulse.heard && !overdue:
		site.MarkHeard(pulse.problem)
	case !site.IsMember():
		site.MarkWaiting()
	case overdue:
		site.MarkSilent()
	}
	return r.write(ctx, stored, site)
}

func (r *Reconciler) needsWork(name string, site *v1alpha1.Site) bool {
	return slices.ContainsFunc(r.parts, func(p part) bool {
		return len(p.strays(name, site)) > 0 || site != nil && site.IsWelcome() && !p.inPlace(site)
	})
}

func (r *Reconciler) removeStrays(ctx context.Context, name string, owner *v1alpha1.Site) error {
	for _, p := range slices.Backward(r.parts) {
		for _, stray := range p.strays(name, owner) {
			if err := p.remove(ctx, stray); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reconciler) prepare(ctx context.Context, site *v1alpha1.Site) error {
	if site == nil || !site.IsWelcome() {
		return nil
	}
	for _, p := range r.parts {
		if !p.inPlace(site) {
			if err := p.ensure(ctx, site); err != nil {
				return err
			}
		}
	}
	return nil
}

// listen returns the site's pulse. Before a site is called silent, the API server must confirm it:
// the silence may be that of the hub's watch, or of the API server itself.
func (r *Reconciler) listen(ctx context.Context, site *v1alpha1.Site) (pulse, error) {
	namespace := site.Status.Namespace
	if p := r.heartbeats.of(namespace, time.Now()); !p.overdue(time.Now()) || !awaitsHeartbeat(site) {
		return p, nil
	}
	lease, err := r.kube.CoordinationV1().Leases(namespace).Get(ctx, identity.LeaseName, metav1.GetOptions{})
	if err == nil {
		r.heartbeats.observe(lease, true, time.Now())
	} else if !apierrors.IsNotFound(err) {
		r.heartbeats.excuse(namespace, time.Now())
		return pulse{}, fmt.Errorf("reading the Lease: %w", err)
	}
	return r.heartbeats.of(namespace, time.Now()), nil
}

// awaitsHeartbeat reports whether silence would be news.
func awaitsHeartbeat(site *v1alpha1.Site) bool {
	return site.IsMember() && !meta.IsStatusConditionPresentAndEqual(site.Status.Conditions, v1alpha1.SiteReady, metav1.ConditionUnknown)
}

// closeEntry voids the bootstrap token, once a heartbeat shows that the agent has stored the credential that it bought.
func (r *Reconciler) closeEntry(ctx context.Context, site *v1alpha1.Site, p pulse) error {
	account, _ := r.accounts.ServiceAccounts(site.Status.Namespace).Get(identity.BootstrapAccount)
	if account == nil || !entry.Spent(account, site) || p.fingerprint != identity.PublicKey(site.Status.PublicKey).Fingerprint() {
		return nil
	}
	err := r.kube.CoreV1().ServiceAccounts(account.Namespace).Delete(ctx, account.Name, *metav1.NewPreconditionDeleteOptions(string(account.UID)))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("voiding the bootstrap token: %w", err)
	}
	return nil
}

func (r *Reconciler) write(ctx context.Context, stored, site *v1alpha1.Site) error {
	if equality.Semantic.DeepEqual(stored.Status, site.Status) {
		return nil
	}
	switch _, err := r.client.UpdateStatus(ctx, site, metav1.UpdateOptions{}); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return controller.NewRequeueAfter(conflictDelay)
	case err != nil:
		return fmt.Errorf("writing the status: %w", err)
	}

	was, is := meta.FindStatusCondition(stored.Status.Conditions, v1alpha1.SiteReady), meta.FindStatusCondition(site.Status.Conditions, v1alpha1.SiteReady)
	switch {
	case site.IsMember() && !stored.IsMember():
		r.recorder.Event(site, corev1.EventTypeNormal, "Joined", "the agent has its credential, and the bootstrap token is void")
	case was == nil || was.Reason == is.Reason:
	case site.IsOnline():
		r.recorder.Event(site, corev1.EventTypeNormal, is.Reason, "the agent is heard from, and reaches its cluster")
	default:
		r.recorder.Event(site, corev1.EventTypeWarning, is.Reason, is.Message)
	}
	return nil
}
