package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
)

const (
	// conditionOverridden is present while another policy's feature holds in place of this one's.
	conditionOverridden = "Overridden"
	// maxAncestors is the API's bound.
	maxAncestors = 16
)

// Status returns our entries in a policy's status, without their times. It is
// made from the policy's findings, which is where the routes leave their word.
func Status(policy *edge.RoutePolicy, findings []finding.Finding, controllerName string) *gatewayv1.PolicyStatus {
	controller := gatewayv1.GatewayController(controllerName)
	var ancestors []gatewayv1.PolicyAncestorStatus
	for i, ref := range policy.Spec.TargetRefs {
		entry := gatewayv1.PolicyAncestorStatus{ControllerName: controller, AncestorRef: gatewayv1.ParentReference{
			Group: &ref.Group, Kind: &ref.Kind, Namespace: new(gatewayv1.Namespace(policy.Namespace)), Name: ref.Name, SectionName: ref.SectionName,
		}}
		same := func(other gatewayv1.PolicyAncestorStatus) bool {
			return equality.Semantic.DeepEqual(other.AncestorRef, entry.AncestorRef)
		}
		if slices.ContainsFunc(ancestors, same) || len(ancestors) >= maxAncestors {
			continue
		}
		setConditions(&entry.Conditions, policy.Generation, targetField(i), findings)
		ancestors = append(ancestors, entry)
	}
	return &gatewayv1.PolicyStatus{Ancestors: ancestors}
}

func setConditions(conditions *[]metav1.Condition, generation int64, target finding.Field, findings []finding.Finding) {
	var (
		faults, overrides []string
		missing           string
		applies           bool
	)
	for _, f := range findings {
		switch {
		case f.Effect == finding.Closed:
			faults = append(faults, f.Detail())
		case f.Field != target:
		case f.Message == reachesRoutes:
			applies = true
		case strings.Contains(f.Message, overriddenBy):
			overrides = append(overrides, f.Message)
		default:
			missing = f.Message
		}
	}
	set := func(kind string, status metav1.ConditionStatus, reason gatewayv1.PolicyConditionReason, message string) {
		*conditions = append(*conditions, metav1.Condition{
			Type: kind, Status: status, Reason: string(reason), Message: fmt.Sprintf("%.4000s", message), ObservedGeneration: generation,
		})
	}
	switch accepted := string(gatewayv1.PolicyConditionAccepted); {
	case len(faults) > 0:
		set(accepted, metav1.ConditionFalse, gatewayv1.PolicyReasonInvalid, strings.Join(faults, "\n"))
	case applies:
		set(accepted, metav1.ConditionTrue, gatewayv1.PolicyReasonAccepted, reachesRoutes)
	case len(overrides) > 0:
		set(accepted, metav1.ConditionFalse, gatewayv1.PolicyReasonConflicted, "other policies override all of it")
	default:
		set(accepted, metav1.ConditionFalse, gatewayv1.PolicyReasonTargetNotFound, cmp.Or(missing, "Lintel serves no HTTP route of this target"))
	}
	if len(overrides) > 0 {
		set(conditionOverridden, metav1.ConditionTrue, conditionOverridden, strings.Join(overrides, "\n"))
	}
}
