package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/internal/fleet/recovery"
)

const (
	longestPoll  = 5 * time.Second
	longestRetry = 30 * time.Second
	// longestRefusal spares the hub the knocking of sites that it has revoked.
	longestRefusal = 10 * time.Minute
)

// applicant is the state of a site's attempt to get its next credential. Joining, rotation
// and recovery all file the same request; they differ in the credential that files it.
type applicant struct {
	occasion Occasion
	// pass is the bootstrap token in use, and passLine shows it. Rotation has none.
	pass     identity.Credential
	passLine *line
	request  *request

	due      time.Time
	failures int
	err      error

	// dead is a bootstrap token that has failed, and must not keep the site from rotating.
	dead      string
	deadUntil time.Time
}

func (a *applicant) reset() {
	a.passLine.hangUp()
	*a = applicant{dead: a.dead, deadUntil: a.deadUntil}
}

// need returns why the site wants a credential now, or "".
func (l *Link) need() Occasion {
	a, held := &l.applicant, l.vault.held
	var own Occasion
	switch {
	case l.line == nil:
	case apierrors.IsUnauthorized(l.heart.err):
		own = Recovered
	case l.heart.err == nil && (!time.Now().Before(held.RenewAt) || l.vault.asksForRenewal()):
		own = Rotated
	}
	if invitation := l.vault.invitation; invitation.Exists() && (own == "" || invitation.Token != a.dead || time.Now().After(a.deadUntil)) {
		return Joined
	}
	return own
}

// apply takes one step towards the next credential. It returns when the next is due, or zero.
func (l *Link) apply(ctx context.Context) time.Time {
	a, occasion := &l.applicant, l.need()
	if occasion != a.occasion || occasion == Joined && (a.pass.Token != l.vault.invitation.Token || a.pass.Hub != l.vault.invitation.Hub) {
		a.reset()
		if a.occasion = occasion; occasion == Joined {
			a.pass = l.vault.invitation
		}
	}
	if occasion == "" {
		if l.line != nil && l.heart.err == nil {
			return l.vault.held.RenewAt
		}
		return time.Time{}
	}
	if time.Now().Before(a.due) {
		return a.due
	}

	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	done, err := l.advance(ctx)
	if occasion == Joined && err != nil {
		a.dead, a.deadUntil = a.pass.Token, time.Now().Add(longestRefusal)
	}
	switch a.err = err; {
	case done:
		l.Observer.Obtained(occasion, l.vault.held)
		a.reset()
		return time.Now()
	case a.request != nil:
		a.due = later(backoff(a.request.polls, longestPoll))
	case errors.Is(err, recovery.ErrRefused):
		a.failures++
		a.due = later(backoff(a.failures+2, longestRefusal))
	default:
		a.failures++
		a.due = later(backoff(a.failures, longestRetry))
	}
	return a.due
}

func (l *Link) advance(ctx context.Context) (done bool, err error) {
	a := &l.applicant
	via, hub := l.line, l.vault.held.Hub
	if a.occasion != Rotated {
		if err := l.preparePass(ctx); err != nil {
			return false, err
		}
		via, hub = a.passLine, a.pass.Hub
	}
	if a.request == nil {
		a.request, err = l.file(ctx, via)
	} else {
		done, err = l.collect(ctx, via, hub)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		a.passLine.hangUp()
	}
	if a.occasion == Rotated || err == nil {
		return done, err
	}
	if !apierrors.IsUnauthorized(err) {
		return false, err
	}
	a.passLine.hangUp()
	a.passLine, a.request = nil, nil
	return false, errors.New("the hub does not accept the bootstrap token, which has expired or been used; `lintel fleet token` makes another")
}

// preparePass makes sure of a line with a bootstrap token.
func (l *Link) preparePass(ctx context.Context) (err error) {
	a := &l.applicant
	switch {
	case a.passLine != nil:
		return nil
	case a.occasion == Joined:
		if err := l.Check(ctx); err != nil {
			return fmt.Errorf("not joining yet: %w", err)
		}
	default:
		if a.pass, err = recoverPass(ctx, l.vault.held); err != nil {
			return fmt.Errorf("recovering: %w", err)
		}
	}
	a.passLine, err = newLine(a.pass)
	return err
}

func recoverPass(ctx context.Context, held identity.Credential) (identity.Credential, error) {
	if held.RecoveryURL == "" {
		return identity.Credential{}, errors.New("the hub has named no recovery URL; join anew with `lintel fleet token --replace`")
	}
	token, err := recovery.Recover(ctx, held.RecoveryURL, held.Site, held.Key)
	// The hub may have recorded the next key just before the line went down.
	if errors.Is(err, recovery.ErrRefused) && held.NextFor == held.Site.UID && held.NextKey != nil {
		token, err = recovery.Recover(ctx, held.RecoveryURL, held.Site, held.NextKey)
	}
	return identity.Credential{Site: held.Site, Hub: held.Hub, Token: token.Value}, err
}
