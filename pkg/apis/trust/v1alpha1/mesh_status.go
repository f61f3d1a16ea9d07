package v1alpha1

import (
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// MeshStatus is what the controller last saw. Losing it costs restarts, but no key and no safety.
type MeshStatus struct {
	duckv1.Status `json:",inline"`

	// State sums up the conditions in one word.
	State MeshState `json:"state,omitempty"`

	// Anchor is the trust anchor that signs issuers.
	Anchor *CertificateStatus `json:"anchor,omitempty"`
	// Issuer is the certificate with which the identity service signs.
	Issuer *IssuerStatus `json:"issuer,omitempty"`
	// Bundle is what is published for proxies to trust.
	Bundle *BundleStatus `json:"bundle,omitempty"`
	// Webhooks are the certificates of Linkerd's admission webhooks.
	// +listType=map
	// +listMapKey=name
	Webhooks []WebhookStatus `json:"webhooks,omitempty"`

	// Rotation is set while the anchor is being replaced.
	Rotation *RotationStatus `json:"rotation,omitempty"`
	// LastRotation is when the last one ended.
	LastRotation *metav1.Time `json:"lastRotation,omitempty"`
	// LastRequest is the last value of the annotation trust.lintel.dev/rotate that was acted on.
	LastRequest string `json:"lastRequest,omitempty"`

	// ControlPlane is the state of what spec.controlPlane installs.
	// +optional
	ControlPlane ControlPlaneStatus `json:"controlPlane,omitzero"`
	// Edge is set while Lintel's proxies are in the mesh, or on their way.
	Edge *EdgeStatus `json:"edge,omitempty"`

	// MeshedPods counts the pods that have a proxy of this control plane.
	MeshedPods int32 `json:"meshedPods,omitempty"`
	// Workloads are the first 20 whose restart is awaited, the blocked ones first.
	Workloads []WorkloadState `json:"workloads,omitempty"`
	// BlockedWorkloads counts all that cannot be restarted.
	BlockedWorkloads int32 `json:"blockedWorkloads,omitempty"`
}

// MeshState sums up a Mesh. Where several hold, it is the first of these.
type MeshState string

const (
	// MeshSuspended is a Mesh with spec.suspend.
	MeshSuspended MeshState = "Suspended"
	// MeshRecovering is replacing an anchor that expired, so calls may fail.
	MeshRecovering MeshState = "Recovering"
	// MeshBlocked waits for a workload that cannot be restarted.
	MeshBlocked MeshState = "Blocked"
	// MeshDegraded has a fault in its spec or its certificates, or a control plane that is not ready outside a rotation.
	MeshDegraded MeshState = "Degraded"
	// MeshRotating is replacing its anchor.
	MeshRotating MeshState = "Rotating"
	// MeshReady needs nothing.
	MeshReady MeshState = "Ready"
)

// CertificateStatus describes a certificate.
type CertificateStatus struct {
	Subject string `json:"subject"`
	// Fingerprint is the SHA-256 of the certificate, in hexadecimal.
	Fingerprint string      `json:"fingerprint"`
	NotAfter    metav1.Time `json:"notAfter"`
	// RenewAt is when its replacement begins. It is unset for one that Lintel does not replace by itself.
	RenewAt *metav1.Time `json:"renewAt,omitempty"`
}

// IssuerStatus describes the issuer.
type IssuerStatus struct {
	CertificateStatus `json:",inline"`
	// Awaited is set from a renewal until the identity service is known to have loaded it.
	Awaited *AwaitedIssuer `json:"awaited,omitempty"`
}

// AwaitedIssuer dates the wait for the identity service.
type AwaitedIssuer struct {
	// Since is when the issuer was first seen.
	Since metav1.Time `json:"since"`
	// Deadline is when the one that the service had before expires.
	Deadline metav1.Time `json:"deadline"`
}

// BundleStatus describes the published anchors.
type BundleStatus struct {
	Anchors []CertificateStatus `json:"anchors"`
	// Since is when they were first seen together.
	Since metav1.Time `json:"since"`
}

// WebhookStatus describes the certificate of one webhook.
type WebhookStatus struct {
	// Name is proxy-injector, sp-validator or policy-validator.
	Name              string `json:"name"`
	CertificateStatus `json:",inline"`
	// Step is set while the certificate is being replaced.
	Step WebhookStep `json:"step,omitempty"`
	// Since is when the step was first seen.
	Since *metav1.Time `json:"since,omitempty"`
}

// WebhookStep is a step in replacing a webhook's certificate. The API server trusts both certificates in each.
type WebhookStep string

const (
	// WebhookAnnouncing gives the API server time to learn of the next certificate.
	WebhookAnnouncing WebhookStep = "Announcing"
	// WebhookReloading waits for the pods that may still serve the previous one.
	WebhookReloading WebhookStep = "Reloading"
)

// RotationStatus says how far a rotation has come.
type RotationStatus struct {
	Reason RotationReason `json:"reason"`
	Step   RotationStep   `json:"step"`
	// To is the fingerprint of the new anchor.
	To        string      `json:"to"`
	StartedAt metav1.Time `json:"startedAt"`
	// StepSince is when the step began.
	StepSince metav1.Time `json:"stepSince"`
	// Waiting says what the step waits for.
	Waiting string `json:"waiting,omitempty"`
	// PendingPods counts the pods that hold up the step.
	PendingPods int32 `json:"pendingPods,omitempty"`
	// IssuerSince is when an issuer of the new anchor was first seen in place.
	IssuerSince *metav1.Time `json:"issuerSince,omitempty"`
	// LeavesSince is when no identity pod was left that could sign with the old issuer.
	LeavesSince *metav1.Time `json:"leavesSince,omitempty"`
}

// RotationReason says why a rotation began.
type RotationReason string

const (
	// RotationAnchorDue is the anchor's time for renewal.
	RotationAnchorDue RotationReason = "AnchorDue"
	// RotationIssuerDue is the issuer's time for renewal, where the anchor's key is not held.
	RotationIssuerDue RotationReason = "IssuerDue"
	// RotationRequested is a new value of RotateAnnotation.
	RotationRequested RotationReason = "Requested"
	// RotationDrift is an issuer that somebody else installed, of another anchor.
	RotationDrift RotationReason = "Drift"
	// RotationRecovery is an anchor under which no certificate can be issued any more.
	RotationRecovery RotationReason = "Recovery"
)

// RotationStep is a step of a rotation.
type RotationStep string

// The steps, in order.
const (
	// StepDistributing publishes both anchors, and brings every pod onto that bundle.
	StepDistributing RotationStep = "Distributing"
	// StepRecovering takes the place of Distributing and Switching where the old anchor is of no more use.
	StepRecovering RotationStep = "Recovering"
	// StepSwitching installs an issuer of the new anchor, and restarts the identity service.
	StepSwitching RotationStep = "Switching"
	// StepRenewingLeaves waits until no proxy can have a certificate of the old issuer.
	StepRenewingLeaves RotationStep = "RenewingLeaves"
	// StepDropping publishes the bundle without the old anchor, and brings every pod onto it.
	StepDropping RotationStep = "Dropping"
)

// Certificates yields those in use, by name: anchor, issuer, and each webhook's.
func (s *MeshStatus) Certificates() iter.Seq2[string, CertificateStatus] {
	return func(yield func(string, CertificateStatus) bool) {
		more := s.Anchor == nil || yield("anchor", *s.Anchor)
		more = more && (s.Issuer == nil || yield("issuer", s.Issuer.CertificateStatus))
		for _, webhook := range s.Webhooks {
			more = more && yield(webhook.Name, webhook.CertificateStatus)
		}
	}
}

// Rotating reports whether the anchor is being replaced.
func (s *MeshStatus) Rotating() bool { return s.Rotation != nil }
