package manifest

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/translate"
)

// keepTargets reports whether an object that could not be read is a policy, and
// strips it to its targets. Dropping it would leave them unguarded, whereas
// translation closes the targets of a policy that says nothing.
func keepTargets(object translate.Object) bool {
	switch policy := object.(type) {
	case *edgev1alpha1.RoutePolicy:
		policy.Spec = edgev1alpha1.RoutePolicySpec{TargetRefs: policy.Spec.TargetRefs}
	case *gatewayv1.BackendTLSPolicy:
		policy.Spec = gatewayv1.BackendTLSPolicySpec{TargetRefs: policy.Spec.TargetRefs}
	default:
		return false
	}
	return true
}

// hasTargets reports whether an object is a policy that names any.
func hasTargets(object translate.Object) bool {
	switch policy := object.(type) {
	case *edgev1alpha1.RoutePolicy:
		return len(policy.Spec.TargetRefs) > 0
	case *gatewayv1.BackendTLSPolicy:
		return len(policy.Spec.TargetRefs) > 0
	}
	return false
}
