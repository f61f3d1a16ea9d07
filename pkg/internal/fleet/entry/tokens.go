// Package entry lets sites into a hub and shuts them out, for the hub's controller and for the command line.
package entry

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/reconciler/site/resources"
)

// replacesAnnotation on the bootstrap account is the fingerprint of the key that the Site had when the account was made.
const replacesAnnotation = "fleet.lintel.dev/replaces-key"

// Spent reports whether a bootstrap account has been used: its Site has recorded another key since.
func Spent(bootstrap *corev1.ServiceAccount, site *v1alpha1.Site) bool {
	return bootstrap.Annotations[replacesAnnotation] != identity.PublicKey(site.Status.PublicKey).Fingerprint()
}

// BootstrapToken returns a token with which one new key can be recorded for the site. Earlier tokens become void.
func BootstrapToken(ctx context.Context, client coreclient.ServiceAccountsGetter, site *v1alpha1.Site, lifetime time.Duration) (identity.Token, error) {
	accounts := client.ServiceAccounts(site.HubNamespace())
	account := resources.MakeAccount(site, identity.BootstrapAccount)
	account.Annotations = map[string]string{replacesAnnotation: identity.PublicKey(site.Status.PublicKey).Fingerprint()}
	_, err := accounts.Create(ctx, account, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if err = accounts.Delete(ctx, account.Name, metav1.DeleteOptions{}); err == nil || apierrors.IsNotFound(err) {
			_, err = accounts.Create(ctx, account, metav1.CreateOptions{})
		}
	}
	if err != nil {
		return identity.Token{}, fmt.Errorf("making the bootstrap account: %w", err)
	}
	return mint(ctx, accounts, account.Name, lifetime)
}

// SiteToken returns a token with the site's own rights.
func SiteToken(ctx context.Context, client coreclient.ServiceAccountsGetter, site *v1alpha1.Site, lifetime time.Duration) (identity.Token, error) {
	accounts := client.ServiceAccounts(site.HubNamespace())
	_, err := accounts.Create(ctx, resources.MakeAccount(site, identity.SiteAccount), metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return identity.Token{}, fmt.Errorf("making the site's account: %w", err)
	}
	return mint(ctx, accounts, identity.SiteAccount, lifetime)
}

func mint(ctx context.Context, accounts coreclient.ServiceAccountInterface, name string, lifetime time.Duration) (identity.Token, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime / time.Second))}}
	answer, err := accounts.CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return identity.Token{}, fmt.Errorf("requesting a token: %w", err)
	}
	return identity.Token{Value: answer.Status.Token, Expires: answer.Status.ExpirationTimestamp.Time}, nil
}
