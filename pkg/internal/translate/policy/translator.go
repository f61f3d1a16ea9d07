package policy

import (
	"errors"
	"fmt"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Translator reports on every policy, also on one that reaches no route.
type Translator struct{}

var _ translate.Translator = Translator{}

// Kinds implements translate.Translator.
func (Translator) Kinds() []string { return []string{translate.RoutePolicy} }

// TranslateGlobals implements translate.Translator.
func (Translator) TranslateGlobals(*translate.Context) {}

// Translate implements translate.Translator.
func (Translator) Translate(c *translate.Context, key translate.Key) {
	if key.Kind != translate.RoutePolicy {
		return
	}
	policy, err := translate.Get[*edge.RoutePolicy](c, key)
	if err != nil {
		return
	}
	reportGaps(c, translate.Read(c, policyUnit(key)))
	c.Claim(translate.Claim{Object: policy})
	for i := range policy.Spec.TargetRefs {
		if missing := missingPart(c, targetOf(policy, i)); missing != "" {
			c.Report(finding.Finding{
				Object: key, Field: targetField(i), Severity: finding.Unresolved,
				Message: missing + ", so the policy protects nothing there", Fix: "create it, or correct the name",
			})
		}
	}
}

var targetKinds = []string{"Gateway", "HTTPRoute", "GRPCRoute", translate.Ingress}

func missingPart(c *translate.Context, target Target) string {
	if !slices.Contains(targetKinds, target.Key.Kind) {
		return ""
	}
	object, err := translate.Get[translate.Object](c, target.Key)
	switch {
	case errors.Is(err, translate.ErrNotFound):
		return target.Key.String() + " does not exist"
	case err == nil && target.Section != "" && !hasSection(object, gatewayv1.SectionName(target.Section)):
		return fmt.Sprintf("%s has no section %q", target.Key, target.Section)
	}
	return ""
}

func hasSection(object translate.Object, name gatewayv1.SectionName) bool {
	switch object := object.(type) {
	case *gatewayv1.Gateway:
		return slices.ContainsFunc(object.Spec.Listeners, func(l gatewayv1.Listener) bool { return l.Name == name })
	case *gatewayv1.HTTPRoute:
		return slices.ContainsFunc(object.Spec.Rules, func(r gatewayv1.HTTPRouteRule) bool { return r.Name != nil && *r.Name == name })
	case *gatewayv1.GRPCRoute:
		return slices.ContainsFunc(object.Spec.Rules, func(r gatewayv1.GRPCRouteRule) bool { return r.Name != nil && *r.Name == name })
	}
	return false
}
