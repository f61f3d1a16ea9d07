package v1alpha1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// A Mesh is Ready when all of these conditions are true.
const (
	// MeshIdentityReady says that the bundle and the issuer are sound, in date and can be renewed.
	MeshIdentityReady apis.ConditionType = "IdentityReady"
	// MeshWebhooksReady says the same of the three webhook certificates.
	MeshWebhooksReady apis.ConditionType = "WebhooksReady"
	// MeshControlPlaneReady says that the control plane is installed and available.
	MeshControlPlaneReady apis.ConditionType = "ControlPlaneReady"
	// MeshUnblocked says that no restart waits for a person.
	MeshUnblocked apis.ConditionType = "Unblocked"
)

var meshConditions = apis.NewLivingConditionSet(MeshIdentityReady, MeshWebhooksReady, MeshControlPlaneReady, MeshUnblocked)

var _ duckv1.KRShaped = (*Mesh)(nil)

// GetGroupVersionKind implements kmeta.OwnerRefable.
func (*Mesh) GetGroupVersionKind() schema.GroupVersionKind {
	return SchemeGroupVersion.WithKind("Mesh")
}

// GetConditionSet implements duckv1.KRShaped.
func (*Mesh) GetConditionSet() apis.ConditionSet { return meshConditions }

// GetStatus implements duckv1.KRShaped.
func (m *Mesh) GetStatus() *duckv1.Status { return &m.Status.Status }

// IsReady reports whether the condition Ready is true.
func (s *MeshStatus) IsReady() bool { return s.GetCondition(apis.ConditionReady).IsTrue() }

// MarkTrue sets a condition.
func (s *MeshStatus) MarkTrue(condition apis.ConditionType) {
	meshConditions.Manage(s).MarkTrue(condition)
}

// MarkFalse clears a condition, and Ready with it.
func (s *MeshStatus) MarkFalse(condition apis.ConditionType, reason, message string) {
	meshConditions.Manage(s).MarkFalse(condition, reason, "%s", message)
}

// Summarize sets State from the rest of the status, and has Ready give the gravest reason.
func (m *Mesh) Summarize() {
	s := &m.Status
	var gravest *apis.Condition
	for _, condition := range []apis.ConditionType{MeshIdentityReady, MeshWebhooksReady, MeshUnblocked, MeshControlPlaneReady} {
		if c := s.GetCondition(condition); c.IsFalse() {
			gravest = cmp.Or(gravest, c)
		}
	}
	if gravest != nil {
		meshConditions.Manage(s).SetCondition(apis.Condition{
			Type: apis.ConditionReady, Status: corev1.ConditionFalse, Reason: gravest.Reason, Message: gravest.Message,
		})
	}
	switch {
	case m.Spec.Suspend:
		s.State = MeshSuspended
	case s.Rotating() && s.Rotation.Step == StepRecovering:
		s.State = MeshRecovering
	case s.GetCondition(MeshUnblocked).IsFalse():
		s.State = MeshBlocked
	case s.Rotating() && (gravest == nil || gravest.Type == MeshControlPlaneReady):
		s.State = MeshRotating
	case !s.IsReady():
		s.State = MeshDegraded
	default:
		s.State = MeshReady
	}
}
