package link

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// heart renews the site's Lease: one write, which is all that a site at rest asks of the hub.
type heart struct {
	due      time.Time
	failures int
	// err is the last attempt's.
	err error
	// version is the Lease's, if known.
	version string
}

func (h *heart) beat(ctx context.Context, line *line, credential identity.Credential, period time.Duration, problem error) {
	if time.Now().Before(h.due) {
		return
	}
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: identity.LeaseName},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       new(credential.Key.Public().Fingerprint()),
			LeaseDurationSeconds: new(int32(math.Ceil(2*period.Seconds())) + 5),
			RenewTime:            new(metav1.NowMicro()),
		},
	}
	if problem != nil {
		lease.Annotations = map[string]string{identity.ProblemAnnotation: problem.Error()}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := h.write(ctx, line, lease)
	switch {
	case err == nil:
		// A little jitter parts sites that came back together.
		h.err, h.failures, h.due = nil, 0, later(period/8).Add(period-period/8)
		return
	case apierrors.IsUnauthorized(err):
		h.err = fmt.Errorf("the hub does not accept %v, which has expired or was revoked: %w", credential, err)
	case apierrors.IsForbidden(err):
		h.err = fmt.Errorf("the hub has shut this site out; if it was revoked or deleted, `lintel fleet token` lets it join anew: %w", err)
	default:
		h.err = fmt.Errorf("sending a heartbeat: %w", err)
	}
	// A NAT may have forgotten the connection without a word.
	if errors.Is(err, context.DeadlineExceeded) {
		line.hangUp()
	}
	h.failures++
	h.version, h.due = "", later(backoff(h.failures, period))
}

// write makes the Lease by an update too, since RBAC can hold only that way of creating to one name.
func (h *heart) write(ctx context.Context, line *line, lease *coordinationv1.Lease) error {
	if h.version == "" {
		if stored, err := line.leases.Get(ctx, lease.Name, metav1.GetOptions{}); err == nil {
			h.version = stored.ResourceVersion
		} else if !apierrors.IsNotFound(err) {
			return err
		}
	}
	lease.ResourceVersion = h.version
	written, err := line.leases.Update(ctx, lease, metav1.UpdateOptions{})
	if err == nil {
		h.version = written.ResourceVersion
	}
	return err
}
