package gateway

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
)

// class is a GatewayClass of ours.
type class struct {
	// object is nil for the class that is only assumed.
	object     *gatewayv1.GatewayClass
	parameters provision.Parameters
	rejected   problem
}

// classUnit reads the class of this name. Its result is nil unless that is ours.
type classUnit string

func (name classUnit) Translate(c *translate.Context) *class {
	object, err := translate.Get[*gatewayv1.GatewayClass](c, translate.Key{Kind: translate.GatewayClass, Name: string(name)})
	switch {
	case err != nil && name != "" && string(name) == c.Options().AssumeGatewayClass:
		return &class{parameters: provision.DefaultParameters()}
	case err != nil || string(object.Spec.ControllerName) != c.Options().GatewayController:
		return nil
	}
	cl := &class{object: object, parameters: provision.DefaultParameters()}
	if ref := object.Spec.ParametersRef; ref != nil {
		from := refer(&ref.Group, &ref.Kind, ref.Namespace, gatewayv1.ObjectName(ref.Name), reference{})
		cl.parameters, cl.rejected = readParameters(c, from, "spec.parametersRef", provision.ForClass)
	}
	return cl
}

func readParameters(c *translate.Context, from reference, field finding.Field, parse func(map[string]string) (provision.Parameters, error)) (provision.Parameters, problem) {
	const reason = gatewayv1.GatewayReasonInvalidParameters
	if !from.isCore(translate.ConfigMap) || from.Namespace == "" {
		return provision.Parameters{}, invalid(reason, field, "name a ConfigMap, and in a class its namespace too", "parameters cannot come from this %s", from.qualifiedKind())
	}
	configMap, err := translate.Get[*corev1.ConfigMap](c, from.Key)
	if err != nil {
		return provision.Parameters{}, unreadable(reason, field, from.Key, err)
	}
	parameters, err := parse(configMap.Data)
	if err != nil {
		return parameters, unreadable(reason, field, from.Key, err)
	}
	return parameters, problem{}
}

func claimClass(c *translate.Context, key translate.Key) {
	cl := translate.Read(c, classUnit(key.Name))
	if cl == nil || cl.object == nil {
		return
	}
	r := reporterOf(c, key, cl.object)
	r.report(cl.rejected, finding.Refused)
	c.Claim(translate.Claim{Object: cl.object, Status: &gatewayv1.GatewayClassStatus{
		Conditions:        []metav1.Condition{r.holds(accepted, cl.rejected)},
		SupportedFeatures: supportedFeatures(cl.parameters.Shared || c.Options().ShareGateways),
	}})
}
