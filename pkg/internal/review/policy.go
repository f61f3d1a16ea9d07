package review

import (
	"context"
	"encoding/json"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/apis/duck"
	"knative.dev/pkg/webhook"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
)

var routePolicyKind = edgev1alpha1.SchemeGroupVersion.WithKind("RoutePolicy")

// Default writes a RoutePolicy's defaults into it, so that its author sees them. The controller applies them regardless.
// The patch has nothing but the defaults, so a field of a later release survives it.
func Default(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if !writesObject(request) || schema.GroupVersionKind(request.Kind) != routePolicyKind {
		return response
	}
	var submitted edgev1alpha1.RoutePolicy
	// To refuse what cannot be decoded is for validation.
	if json.Unmarshal(request.Object.Raw, &submitted) != nil {
		return response
	}
	defaulted := submitted.DeepCopy()
	defaulted.SetDefaults(ctx)
	patch, err := duck.CreatePatch(submitted, defaulted)
	if err == nil && len(patch) > 0 {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch, err = patch.MarshalJSON()
	}
	if err != nil {
		return webhook.MakeErrorStatus("cannot fill in the defaults: %v", err)
	}
	return response
}

// validatePolicy returns the faults that a policy shows by itself, once it has its defaults.
func validatePolicy(ctx context.Context, policy *edgev1alpha1.RoutePolicy) []finding.Finding {
	policy.SetDefaults(ctx)
	object := finding.Object{Kind: routePolicyKind.Kind, Namespace: policy.Namespace, Name: policy.Name}
	var findings []finding.Finding
	for _, fault := range policy.Validate(ctx).WrappedErrors() {
		for _, path := range fault.Paths {
			findings = append(findings, finding.Finding{
				Object: object, Field: finding.Field(path), Severity: finding.Invalid, Message: fault.Message, Fix: fault.Details,
			})
		}
	}
	return finding.Normalize(findings)
}
