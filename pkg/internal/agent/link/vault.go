package link

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// RenewAnnotation on the credential's Secret, with any value, asks for a rotation now.
const RenewAnnotation = "fleet.lintel.dev/renew"

// vault is the agent's two Secrets. Reading them at each heartbeat also shows that the site's API server answers.
type vault struct {
	secrets Secrets

	stored *corev1.Secret
	// held is the last credential that could be read, and unreadable says why the stored one cannot be.
	held       identity.Credential
	unreadable error

	invitation    identity.Credential
	badInvitation error
}

func (v *vault) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout/2)
	defer cancel()
	stored, err := v.secrets.Get(ctx, identity.CredentialSecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; apply config/agent/ again", err)
	} else if err != nil {
		return fmt.Errorf("reading Secret %s: %w", identity.CredentialSecret, err)
	}
	if v.stored == nil || v.stored.ResourceVersion != stored.ResourceVersion {
		v.stored, v.unreadable = stored, nil
		held, err := identity.Decode(stored.Data)
		if err == nil && held.Exists() && held.Key == nil {
			err = errors.New("key is missing")
		}
		if err != nil {
			v.unreadable = fmt.Errorf("cannot use Secret %s: %w; restore it, or join anew with `lintel fleet token --replace`", stored.Name, err)
		} else {
			v.held = held
		}
	}
	return v.loadInvitation(ctx)
}

func (v *vault) loadInvitation(ctx context.Context) error {
	v.invitation, v.badInvitation = identity.Credential{}, nil
	bootstrap, err := v.secrets.Get(ctx, identity.BootstrapSecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading Secret %s: %w", identity.BootstrapSecret, err)
	}
	invitation, err := identity.Decode(bootstrap.Data)
	if err == nil && invitation.Token == "" {
		err = errors.New("it has no kubeconfig with a token")
	}
	switch {
	case err != nil:
		v.badInvitation = fmt.Errorf("cannot use Secret %s: %w; apply the output of `lintel fleet token` unchanged", bootstrap.Name, err)
	case invitation.Site == v.held.Site:
		// It has done its job. If a newer one has taken its place meanwhile, that one stays.
		err := v.secrets.Delete(ctx, bootstrap.Name, *metav1.NewRVDeletionPrecondition(bootstrap.ResourceVersion))
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			v.badInvitation = fmt.Errorf("deleting the used Secret %s: %w", bootstrap.Name, err)
		}
	default:
		v.invitation = invitation
	}
	return nil
}

func (v *vault) asksForRenewal() bool {
	_, asked := v.stored.Annotations[RenewAnnotation]
	return asked
}

func (v *vault) store(ctx context.Context, credential identity.Credential) error {
	next := v.stored.DeepCopy()
	var err error
	if next.Data, err = credential.Encode(); err != nil {
		return err
	}
	if credential.Key != v.held.Key {
		delete(next.Annotations, RenewAnnotation)
	}
	if next, err = v.secrets.Update(ctx, next, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("writing Secret %s: %w", identity.CredentialSecret, err)
	}
	v.stored, v.held, v.unreadable = next, credential, nil
	return nil
}
