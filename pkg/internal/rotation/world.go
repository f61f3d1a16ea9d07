// Package rotation decides what a mesh's certificates need next. It has no client and no clock.
//
// Each decision is at most one write. The keyring is written first and says which stage holds; the bundle
// and the issuer then follow from it. A crash between two writes therefore loses nothing. Status adds only
// the moments at which things were first seen: without them, pods are taken to be older than they need be.
package rotation

import (
	"crypto/x509"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
)

// World is all that a decision rests on.
type World struct {
	Now time.Time
	// Mesh has its defaults, and the status of the last decision.
	Mesh *v1alpha1.Mesh

	// Keyring, Bundle and Issuer are zero where their objects do not exist.
	Keyring Keyring
	Bundle  pki.Certificates
	Issuer  pki.Pair

	// Pods are all that may make or take calls, terminating ones too.
	Pods []Pod
	// LeafLifetime is the longest that a proxy's certificate lasts.
	LeafLifetime time.Duration
	// IssuerUpdated is when the identity service last said that it had loaded an issuer.
	IssuerUpdated time.Time
}

// Keyring holds the anchors, and the stage that they are in.
type Keyring struct {
	// Current signs issuers, if its key is held. Next is there while Distributing, and Previous in later stages.
	Previous, Current, Next pki.Pair
	// Stage is empty at rest. It stays Switching through the step RenewingLeaves.
	Stage  v1alpha1.RotationStep
	Reason v1alpha1.RotationReason
	// Request is the last request for a rotation that was met.
	Request string
}

// Pod is the evidence that one meshed pod gives.
type Pod struct {
	// Key tells the caller which pod this is.
	Key string
	// Component is empty outside the control plane.
	Component string
	Created   time.Time
	// Anchors are those in the pod's spec.
	Anchors pki.Certificates
	// ReadsBundle is set for a pod that reads the published bundle as it starts. Its age is the only sign of which.
	ReadsBundle bool
}

// Decision is what to do now.
type Decision struct {
	// Status is the Mesh's, with its certificates and its rotation brought up to date.
	Status *v1alpha1.MeshStatus
	// At most one of Fault and Write is set. After a write, decide again.
	Fault   *Fault
	Write   *Write
	Restart Restart
	// OnEvidence is set if the decision would be unsafe had a pod been overlooked, as a cache may.
	OnEvidence bool
	// Soon is set while a change propagates, which ends with no event.
	Soon bool
}

// Fault is a state that needs a person.
type Fault struct{ Reason, Message string } //nolint:errname // It becomes a condition, and the manual calls it so.

func (f *Fault) Error() string { return f.Message }

// Write is one change to one object.
type Write struct {
	Kind    WriteKind
	Keyring Keyring
	Bundle  pki.Certificates
	// Event and Message tell users of the change, once it is made.
	Event, Message string
}

// WriteKind says what to write.
type WriteKind int

const (
	// StoreKeyring stores Write.Keyring.
	StoreKeyring WriteKind = iota
	// MakeAnchor makes an anchor, and stores Write.Keyring.With it.
	MakeAnchor
	// PublishBundle publishes Write.Bundle.
	PublishBundle
	// MakeIssuer installs a new issuer under the current anchor.
	MakeIssuer
)

// With returns the keyring with a new anchor in the place that its stage leaves for one.
func (k Keyring) With(anchor pki.Pair) Keyring {
	if k.Stage == v1alpha1.StepDistributing {
		k.Next = anchor
	} else {
		k.Current = anchor
	}
	return k
}

// newest is the anchor that the mesh has, or is on its way to.
func (k Keyring) newest() *x509.Certificate {
	if k.Next.Exists() {
		return k.Next.Certificate()
	}
	return k.Current.Certificate()
}

// Restart names pods that must be replaced.
type Restart struct {
	Pods []Pod
	// Goal is the same for as long as the restarts have the same purpose.
	Goal string
	// Deadline is when calls begin to fail for want of these restarts. It is zero if they never do.
	Deadline time.Time
}

// Join returns one restart for the pods of both, with the earlier deadline.
func (r Restart) Join(other Restart) Restart {
	if len(other.Pods) == 0 {
		return r
	}
	if len(r.Pods) == 0 {
		return other
	}
	r.Goal, r.Deadline, r.Pods = max(r.Goal, other.Goal), earlier(r.Deadline, other.Deadline), slices.Clone(r.Pods)
	for _, pod := range other.Pods {
		if !slices.ContainsFunc(r.Pods, func(p Pod) bool { return p.Key == pod.Key }) {
			r.Pods = append(r.Pods, pod)
		}
	}
	return r
}

// Absorb is Join with the goal kept. Two goals for one workload would each begin the other's count of attempts anew.
func (r Restart) Absorb(other Restart) Restart {
	joined := r.Join(other)
	joined.Goal = r.Goal
	return joined
}

// InControlPlane reports whether any of the pods is Linkerd's own.
func (r Restart) InControlPlane() bool { return slices.ContainsFunc(r.Pods, inControlPlane) }

// earlier compares deadlines, of which zero is none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
