package site

import (
	"fmt"
	"maps"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

const (
	// maxPatience leaves time to notice, check and write within 40 seconds. An agent's Lease may ask for less.
	maxPatience = 35 * time.Second
	maxProblem  = 256
)

// pulse is what the hub knows of one site's heartbeat. Its times are the hub's, since a site's clock may be far off.
type pulse struct {
	// heard is false until the Lease has changed before this process's eyes. An old Lease says nothing.
	heard bool
	// since is when it last did, or else when the wait began.
	since    time.Time
	patience time.Duration

	renewed     time.Time
	fingerprint string
	problem     string
}

func (p pulse) overdue(now time.Time) bool { return now.Sub(p.since) > p.patience }

func (p pulse) excused(now time.Time) pulse {
	p.heard, p.since = false, now
	return p
}

// heartbeats has a pulse for each hub namespace. Every replica keeps them, so a new leader knows at once.
type heartbeats struct {
	mu     sync.Mutex
	pulses map[string]pulse
}

// observe takes note of a Lease, and reports whether it tells anything but "still here".
func (h *heartbeats) observe(lease *coordinationv1.Lease, live bool, now time.Time) (news bool) {
	next := pulse{heard: live, since: now, patience: maxPatience, fingerprint: ptr.Deref(lease.Spec.HolderIdentity, "")}
	if seconds := ptr.Deref(lease.Spec.LeaseDurationSeconds, 0); seconds > 0 {
		next.patience = min(time.Duration(seconds)*time.Second, maxPatience)
	}
	if lease.Spec.RenewTime != nil {
		next.renewed = lease.Spec.RenewTime.Time
	}
	next.problem = fmt.Sprintf("%.*s", maxProblem, lease.Annotations[identity.ProblemAnnotation])

	h.mu.Lock()
	defer h.mu.Unlock()
	last, known := h.pulses[lease.Namespace]
	if known && last.renewed.Equal(next.renewed) {
		return false
	}
	h.pulses[lease.Namespace] = next
	return !last.heard || last.overdue(now) || last.fingerprint != next.fingerprint || last.problem != next.problem
}

// of returns a namespace's pulse. If there is none, the wait for one begins.
func (h *heartbeats) of(namespace string, now time.Time) pulse {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.pulses[namespace]; !known {
		h.pulses[namespace] = pulse{since: now, patience: maxPatience}
	}
	return h.pulses[namespace]
}

// excuse begins the wait anew, for a silence that may be the hub's own fault.
func (h *heartbeats) excuse(namespace string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pulses[namespace] = h.pulses[namespace].excused(now)
}

// excuseLate excuses every site that has missed a heartbeat. The others have time for another attempt.
func (h *heartbeats) excuseLate(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for namespace, p := range h.pulses {
		if now.Sub(p.since) > p.patience/2 {
			h.pulses[namespace] = p.excused(now)
		}
	}
}

func (h *heartbeats) keepOnly(namespaces map[string]bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.pulses, func(namespace string, _ pulse) bool { return !namespaces[namespace] })
}
