// Package enrollment decides the sites' requests for credentials, and lets back in those whose credential has expired.
package enrollment

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	certificateslisters "k8s.io/client-go/listers/certificates/v1"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/entry"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// Reconciler approves or denies CertificateSigningRequests that have a site's name.
type Reconciler struct {
	reconciler.LeaderAwareFuncs

	kube     kubernetes.Interface
	sites    fleetclient.SiteInterface
	requests certificateslisters.CertificateSigningRequestLister
	recorder record.EventRecorder
}

// Reconcile implements controller.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, name string) error {
	request, _ := r.requests.Get(name) // A lister's only error is that there is none.
	if request == nil || !isOpen(request) || !r.IsLeaderFor(types.NamespacedName{Name: name}) {
		return controller.NewSkipKey(name)
	}
	// The Site and the account are read afresh, since a cache may not have heard of a revocation.
	site, err := r.sites.Get(ctx, identity.SiteOfClusterName(name), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return r.deny(ctx, request, errors.New("there is no such Site"))
	} else if err != nil {
		return err
	}
	var bootstrap *corev1.ServiceAccount
	if request.Spec.Username == identity.Of(site).AccountUser(identity.BootstrapAccount) {
		bootstrap, err = r.kube.CoreV1().ServiceAccounts(site.HubNamespace()).Get(ctx, identity.BootstrapAccount, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			bootstrap = nil
		} else if err != nil {
			return err
		}
	}
	key, err := judge(request, site, bootstrap)
	if err != nil {
		r.recorder.Eventf(site, corev1.EventTypeWarning, "CredentialDenied", "%s asked for a credential: %v", request.Spec.Username, err)
		return r.deny(ctx, request, err)
	}
	return r.approve(ctx, request, site, key)
}

// isOpen reports whether a request is a site's, and undecided.
func isOpen(request *certificatesv1.CertificateSigningRequest) bool {
	return identity.SiteOfClusterName(request.Name) != "" && len(request.Status.Conditions) == 0
}

// judge returns the key of a request that may be granted, or else why it may not.
func judge(request *certificatesv1.CertificateSigningRequest, site *v1alpha1.Site, bootstrap *corev1.ServiceAccount) (identity.PublicKey, error) {
	id := identity.Of(site)
	if request.Name != id.ClusterName() {
		return nil, errors.New("the request is for an earlier Site of this name")
	} else if !site.IsWelcome() {
		return nil, errors.New("the Site is revoked")
	}
	key, err := identity.CheckRequest(site, request.Spec)
	if err != nil {
		return nil, err
	}
	switch request.Spec.Username {
	case id.User(), id.AccountUser(identity.SiteAccount):
	case id.AccountUser(identity.BootstrapAccount):
		// An agent that crashed while joining asks again with the same key.
		if bootstrap == nil || string(bootstrap.UID) != request.Spec.UID || entry.Spent(bootstrap, site) && !bytes.Equal(key, site.Status.PublicKey) {
			return nil, errors.New("the bootstrap token has been used or replaced")
		}
	default:
		return nil, errors.New("only the site itself may ask, or the holder of its bootstrap token")
	}
	return key, nil
}

// approve records the key first. That write fails if the Site has changed since it was judged, so a token cannot buy two keys.
func (r *Reconciler) approve(ctx context.Context, request *certificatesv1.CertificateSigningRequest, site *v1alpha1.Site, key identity.PublicKey) error {
	if !bytes.Equal(site.Status.PublicKey, key) {
		site.Status.PublicKey = key
		if _, err := r.sites.UpdateStatus(ctx, site, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
			return controller.NewRequeueImmediately()
		} else if err != nil {
			return fmt.Errorf("recording the key: %w", err)
		}
	}
	conditions := []certificatesv1.CertificateSigningRequestCondition{condition(certificatesv1.CertificateApproved, "the request is the site's own")}
	if request.Spec.SignerName == identity.TokenSigner {
		token, err := entry.SiteToken(ctx, r.kube.CoreV1(), site, time.Duration(*request.Spec.ExpirationSeconds)*time.Second)
		if err != nil {
			return err
		}
		sealed, err := key.Seal(token)
		if err != nil {
			return err
		}
		conditions = append(conditions, condition(identity.SealedToken, sealed))
	}
	return r.decide(ctx, request, "approved", conditions...)
}

func (r *Reconciler) deny(ctx context.Context, request *certificatesv1.CertificateSigningRequest, why error) error {
	return r.decide(ctx, request, "denied", condition(certificatesv1.CertificateDenied, why.Error()))
}

func (r *Reconciler) decide(ctx context.Context, request *certificatesv1.CertificateSigningRequest, result string, conditions ...certificatesv1.CertificateSigningRequestCondition) error {
	request = request.DeepCopy()
	request.Status.Conditions = conditions
	switch _, err := r.kube.CertificatesV1().CertificateSigningRequests().UpdateApproval(ctx, request.Name, request, metav1.UpdateOptions{}); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		// What has taken its place brings an event of its own.
	case apierrors.IsForbidden(err):
		// Not for good: an API server that is starting refuses everybody.
		return fmt.Errorf("the hub may not decide for signer %s: %w", request.Spec.SignerName, err)
	case err != nil:
		return fmt.Errorf("writing the decision: %w", err)
	default:
		count(ctx, requestsMeasure, result)
	}
	return nil
}

func condition(kind certificatesv1.RequestConditionType, message string) certificatesv1.CertificateSigningRequestCondition {
	return certificatesv1.CertificateSigningRequestCondition{Type: kind, Status: corev1.ConditionTrue, Reason: "LintelHub", Message: message}
}
