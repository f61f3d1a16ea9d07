package link

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// usualWait is how long the hub may take over a request before the agent says so.
const usualWait = 10 * time.Second

// request is one that this process has filed.
type request struct {
	uid         types.UID
	key         *identity.Key
	filed       time.Time
	polls       int
	recoveryURL string
}

func (l *Link) file(ctx context.Context, via *line) (*request, error) {
	site, err := via.ownSite(ctx)
	if err != nil {
		return nil, err
	}
	held := l.vault.held
	if held.NextKey == nil || held.NextFor != site.UID {
		if held.NextKey, err = identity.NewKey(); err != nil {
			return nil, err
		}
		held.NextFor = site.UID
		if err := l.vault.store(ctx, held); err != nil {
			return nil, err
		}
	}
	wanted, err := identity.MakeRequest(site, held.NextKey)
	if err != nil {
		return nil, err
	}
	filed := time.Now()
	created, err := via.requests.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if err = via.requests.Delete(ctx, wanted.Name, metav1.DeleteOptions{}); err == nil || apierrors.IsNotFound(err) {
			created, err = via.requests.Create(ctx, wanted, metav1.CreateOptions{})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("asking for a credential: %w", err)
	}
	return &request{uid: created.UID, key: held.NextKey, filed: filed, recoveryURL: site.Status.RecoveryURL}, nil
}

// collect stores the credential, if it has been issued. It drops a request that will not come to one.
func (l *Link) collect(ctx context.Context, via *line, hub identity.Hub) (done bool, err error) {
	r := l.applicant.request
	r.polls++
	drop := func(why error) (bool, error) {
		l.applicant.request = nil
		return false, why
	}
	answer, err := via.requests.Get(ctx, via.site.ClusterName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && answer.UID != r.uid {
		return drop(errors.New("somebody has deleted the request for a credential"))
	} else if err != nil {
		return false, fmt.Errorf("reading the request for a credential: %w", err)
	}
	for _, kind := range []certificatesv1.RequestConditionType{certificatesv1.CertificateDenied, certificatesv1.CertificateFailed} {
		if refusal := identity.Condition(answer, kind); refusal != nil {
			return drop(fmt.Errorf("the hub refuses a credential: %s", refusal.Message))
		}
	}

	credential := identity.Credential{Site: via.site, Hub: hub, Key: r.key, RecoveryURL: r.recoveryURL}
	if err := r.read(answer, &credential); err != nil {
		return drop(err)
	}
	switch {
	case credential.Exists():
		// The hub's clock gives the life, and the site's own its start, so neither need be right.
		credential.RenewAt = r.filed.Add(renewalAge(credential.Expires.Sub(answer.CreationTimestamp.Time)))
		l.refreshed = time.Now()
		err := l.vault.store(ctx, credential)
		return err == nil, err
	case time.Since(r.filed) < usualWait:
		return false, nil
	case identity.Condition(answer, certificatesv1.CertificateApproved) == nil:
		return false, errors.New("the hub's controller has not answered the request for a credential")
	}
	if site, err := via.ownSite(ctx); err == nil && identity.Signer(site) != answer.Spec.SignerName {
		return drop(nil)
	}
	return false, errors.New("the hub has approved a certificate, but its cluster has not signed it; if it cannot, set the Site's spec.credential to Token")
}

// read fills in what the answer has of a credential.
func (r *request) read(answer *certificatesv1.CertificateSigningRequest, credential *identity.Credential) error {
	if sealed := identity.Condition(answer, identity.SealedToken); sealed != nil {
		token, err := r.key.Open(sealed.Message)
		credential.Token, credential.Expires = token.Value, token.Expires
		return err
	}
	if len(answer.Status.Certificate) == 0 {
		return nil
	}
	chain, err := cert.ParseCertsPEM(answer.Status.Certificate)
	if err != nil {
		return fmt.Errorf("reading the issued certificate: %w", err)
	}
	credential.Certificate, credential.Expires = string(answer.Status.Certificate), chain[0].NotAfter
	return nil
}

// renewalAge is 70 to 90% of a life, at random, so that sites which joined together do not rotate together.
func renewalAge(life time.Duration) time.Duration {
	return max(time.Second, time.Duration(float64(life)*(0.7+0.2*rand.Float64()))) //nolint:gosec // Jitter is no secret.
}
