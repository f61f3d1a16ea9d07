package ingress

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/translate"
)

const (
	day           = 24 * time.Hour
	expiryWarning = 10 * day
	// A check looks at every certificate, so there is a pause after each, however fast routes change.
	leastCheckInterval = 2 * time.Second
	checkInterval      = 10 * time.Minute
)

// certificateWatch has the clock that translation lacks, and knows who uses a certificate that is about to expire.
type certificateWatch struct {
	inUse   func() []translate.Certificate
	now     func() time.Time
	changed signal

	mu       sync.Mutex
	warnings map[translate.Key][]event
}

func newCertificateWatch(inUse func() []translate.Certificate, now func() time.Time) *certificateWatch {
	return &certificateWatch{inUse: inUse, now: now, changed: newSignal()}
}

func (w *certificateWatch) run(ctx context.Context, enqueue func(translate.Key)) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.changed:
		case <-time.After(checkInterval):
		}
		for _, key := range w.check() {
			enqueue(key)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(leastCheckInterval):
		}
	}
}

// check returns the objects that have new warnings.
func (w *certificateWatch) check() []translate.Key {
	warnings := map[translate.Key][]event{}
	for _, certificate := range w.inUse() {
		left := certificate.Leaf.NotAfter.Sub(w.now())
		if left > expiryWarning {
			continue
		}
		// Only a flag names the default certificate, so its Secret gets the event.
		user := certificate.User
		if user == (translate.Key{}) {
			user = certificate.Secret
		}
		if warning := expiryEvent(certificate, left); !slices.Contains(warnings[user], warning) {
			warnings[user] = append(warnings[user], warning)
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	var changed []translate.Key
	for key := range warnings {
		if !slices.Equal(warnings[key], w.warnings[key]) {
			changed = append(changed, key)
		}
	}
	w.warnings = warnings
	return changed
}

// expiryEvent is a new event each day, since the API server keeps one for only an hour.
func expiryEvent(certificate translate.Certificate, left time.Duration) event {
	reason, verb := "CertificateExpiring", "expires"
	if left < 0 {
		reason, verb = "CertificateExpired", "expired"
	}
	return event{
		warning:  true,
		reason:   reason,
		message:  fmt.Sprintf("the certificate in %s %s at %s; renew it", certificate.Secret, verb, certificate.Leaf.NotAfter.UTC().Format(time.RFC3339)),
		occasion: fmt.Sprint(int(left / day)),
	}
}

func (w *certificateWatch) expiring(key translate.Key) []event {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.warnings[key]
}

func (w *certificateWatch) users() []translate.Key {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.warnings))
}
