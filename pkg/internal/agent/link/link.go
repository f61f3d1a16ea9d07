// Package link joins a site to its hub and keeps it there: the credential, its rotation and recovery, and the heartbeat.
// It has no global state, so one process can run many.
package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

const (
	// MaxHeartbeat lets one heartbeat fail, and be repeated, before the hub's patience ends.
	MaxHeartbeat = 15 * time.Second

	requestTimeout = 10 * time.Second
	// idlePeriod is how often an agent that has not joined looks for a bootstrap token.
	idlePeriod = time.Second
	firstRetry = 200 * time.Millisecond
)

// Secrets are those of the agent's namespace at the site.
type Secrets interface {
	Get(context.Context, string, metav1.GetOptions) (*corev1.Secret, error)
	Update(context.Context, *corev1.Secret, metav1.UpdateOptions) (*corev1.Secret, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// Occasion is why a site got a credential.
type Occasion string

// The occasions.
const (
	Joined    Occasion = "Joined"
	Rotated   Occasion = "Rotated"
	Recovered Occasion = "Recovered"
)

// Observer hears what happens to a Link. Its methods must not block.
type Observer interface {
	Obtained(Occasion, identity.Credential)
	// Troubled is told of a problem once, and not again while it lasts.
	Troubled(error)
}

// Options are all required.
type Options struct {
	Secrets   Secrets
	Heartbeat time.Duration
	Observer  Observer
	// Check says why the agent could not do its work at this site. No bootstrap token is spent until it passes.
	Check func(context.Context) error
	// Follow runs while the site has a credential, whether or not the hub answers. Rotation does not disturb
	// its client. If the site joins anew, its context ends and it is called again. An error ends Run.
	Follow func(ctx context.Context, hub versioned.Interface, site, namespace string) error
}

// State is a Link's at one moment.
type State struct {
	// Cluster and Hub are nil while the site's own API server answers, and the hub takes heartbeats.
	Cluster, Hub error
	// Expires is the credential's end, or zero.
	Expires time.Time
}

// Link works in passes on one goroutine, none of which waits for the hub to decide anything.
type Link struct {
	Options
	vault vault

	// line shows the vault's credential, and is nil without one.
	line      *line
	shown     identity.Credential
	refreshed time.Time
	follower  follower
	heart     heart
	applicant applicant
	troubles  []string

	mu    sync.Mutex
	state State
}

var errNotJoined = errors.New("this site has not joined a hub; apply the output of `lintel fleet token` here")

// New returns a Link that is not running yet.
func New(options Options) *Link {
	starting := errors.New("starting")
	return &Link{Options: options, vault: vault{secrets: options.Secrets}, state: State{Cluster: starting, Hub: starting}}
}

// State never blocks.
func (l *Link) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// Run returns when ctx ends or Follow fails. No fault of the hub's, or of the Secrets', ends it.
func (l *Link) Run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	l.follower.fail = fail
	defer func() {
		l.follower.stop()
		l.applicant.reset()
		l.line.hangUp()
	}()
	for {
		next := l.pass(ctx)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(next)):
		}
	}
}

// pass does what is due, and returns when to come again.
func (l *Link) pass(ctx context.Context) time.Time {
	state := State{Cluster: l.vault.load(ctx), Hub: cmp.Or(l.vault.unreadable, errNotJoined)}
	next := time.Now().Add(idlePeriod)
	var refreshErr error
	if err := l.connect(ctx); err != nil {
		state.Hub = err
	} else if l.line != nil {
		l.heart.beat(ctx, l.line, l.vault.held, l.Heartbeat, state.Cluster)
		state.Hub, state.Expires, next = l.heart.err, l.vault.held.Expires, l.heart.due
		if state.Hub == nil && state.Cluster == nil {
			refreshErr = l.refresh(ctx)
		}
	}
	// A key that cannot be stored must not be used.
	if state.Cluster == nil {
		if due := l.apply(ctx); !due.IsZero() && due.Before(next) {
			next = due
		}
	}
	if l.line == nil && l.applicant.err != nil {
		state.Hub = l.applicant.err
	}

	l.mu.Lock()
	l.state = state
	l.mu.Unlock()
	if ctx.Err() == nil {
		l.report(state.Cluster, l.heart.err, l.vault.unreadable, l.vault.badInvitation, l.applicant.err, refreshErr)
	}
	return next
}

// connect makes the line show what the vault holds, which somebody may also have edited or emptied.
func (l *Link) connect(ctx context.Context) error {
	held, shown := l.vault.held, l.shown
	if l.line != nil && held.Site == shown.Site && held.Hub == shown.Hub && held.Token == shown.Token && held.Certificate == shown.Certificate {
		return nil
	}
	if l.line != nil && held.Site == l.line.site && held.Hub.Server == l.line.server {
		if err := l.line.use(held); err != nil {
			return fmt.Errorf("using %v: %w", held, err)
		}
		l.shown, l.heart.due = held, time.Time{}
		return nil
	}

	l.follower.stop()
	l.line.hangUp()
	l.line, l.heart = nil, heart{}
	if !held.Exists() {
		return nil
	}
	line, err := newLine(held)
	if err != nil {
		return fmt.Errorf("using %v: %w", held, err)
	}
	l.line, l.shown = line, held
	l.follower.start(ctx, func(ctx context.Context) error {
		return l.Follow(ctx, line.fleet, line.site.Name, line.site.Namespace())
	})
	return nil
}

const refreshPeriod = time.Hour

// refresh makes sure that the site could recover: it knows the hub's URL for that, and the hub knows its key.
func (l *Link) refresh(ctx context.Context) error {
	if time.Since(l.refreshed) < refreshPeriod {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	site, err := l.line.ownSite(ctx)
	if err != nil {
		return err
	}
	held := l.vault.held
	// A hub that was restored from a backup has an older key. A rotation records a new one.
	forgotten := !bytes.Equal(site.Status.PublicKey, held.Key.Public()) && time.Now().Before(held.RenewAt)
	if forgotten {
		held.RenewAt = time.Now()
	}
	if forgotten || held.RecoveryURL != site.Status.RecoveryURL {
		held.RecoveryURL = site.Status.RecoveryURL
		if err := l.vault.store(ctx, held); err != nil {
			return err
		}
	}
	l.refreshed = time.Now()
	return nil
}

func (l *Link) report(errs ...error) {
	var troubles []string
	for _, err := range errs {
		if err == nil {
			continue
		}
		if troubles = append(troubles, err.Error()); !slices.Contains(l.troubles, err.Error()) {
			l.Observer.Troubled(err)
		}
	}
	l.troubles = troubles
}

// follower runs one call of Follow at a time.
type follower struct {
	fail    context.CancelCauseFunc
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (f *follower) start(ctx context.Context, follow func(context.Context) error) {
	ctx, f.cancel = context.WithCancel(ctx)
	f.running.Go(func() {
		if err := follow(ctx); err != nil && ctx.Err() == nil {
			f.fail(err)
		}
	})
}

func (f *follower) stop() {
	if f.cancel != nil {
		f.cancel()
	}
	f.running.Wait()
}

// later returns a random time in the last quarter of a delay, so that sites do not move in step.
func later(delay time.Duration) time.Time { return time.Now().Add(delay - rand.N(delay/4+1)) } //nolint:gosec // Jitter is no secret.

// backoff is the delay after a number of attempts in vain.
func backoff(attempts int, limit time.Duration) time.Duration {
	return min(firstRetry<<min(attempts, 16), limit)
}
