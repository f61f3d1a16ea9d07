package link

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

func TestRotationIsSpreadOver70To90PercentOfALife(t *testing.T) {
	var ages []time.Duration
	for range 1000 {
		ages = append(ages, renewalAge(100*time.Hour))
	}
	if first, last := slices.Min(ages), slices.Max(ages); first < 70*time.Hour || first > 72*time.Hour || last < 88*time.Hour || last > 90*time.Hour {
		t.Errorf("It comes from %v to %v", first, last)
	}
}

func TestNeed(t *testing.T) {
	invite := func(l *Link) { l.vault.invitation.Token = "bootstrap" }
	age := func(l *Link) { l.vault.held.RenewAt = time.Now().Add(-time.Second) }
	fail := func(l *Link) { l.applicant.dead, l.applicant.deadUntil = "bootstrap", time.Now().Add(time.Hour) }
	refuse := func(err error) func(*Link) { return func(l *Link) { l.heart.err = err } }
	for name, c := range map[string]struct {
		edits []func(*Link)
		want  Occasion
	}{
		"at rest":                         {nil, ""},
		"not joined":                      {[]func(*Link){age, func(l *Link) { l.line = nil }}, ""},
		"old":                             {[]func(*Link){age}, Rotated},
		"old, with the hub away":          {[]func(*Link){age, refuse(apierrors.NewServiceUnavailable(""))}, ""},
		"expired by the hub's clock only": {[]func(*Link){refuse(apierrors.NewUnauthorized(""))}, Recovered},
		"revoked":                         {[]func(*Link){age, refuse(apierrors.NewForbidden(corev1.Resource("leases"), "", nil))}, ""},
		"invited anew":                    {[]func(*Link){age, invite}, Joined},
		"with a failed token":             {[]func(*Link){invite, fail}, Joined},
		"old, with a failed token":        {[]func(*Link){age, invite, fail}, Rotated},
	} {
		l := &Link{line: &line{}, vault: vault{stored: &corev1.Secret{}, held: identity.Credential{RenewAt: time.Now().Add(time.Hour)}}}
		for _, edit := range c.edits {
			edit(l)
		}
		if got := l.need(); got != c.want {
			t.Errorf("A site that is %s needs %q, want %q", name, got, c.want)
		}
	}
}
