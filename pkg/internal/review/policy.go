package review

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/hook"
)

var routePolicyKind = edgev1alpha1.SchemeGroupVersion.WithKind("RoutePolicy")

// Default writes a RoutePolicy's defaults into it, so that its author sees them. The controller applies them regardless.
func Default(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	if !writesObject(request) || schema.GroupVersionKind(request.Kind) != routePolicyKind {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	return hook.Default(func(ctx context.Context, policy *edgev1alpha1.RoutePolicy) { policy.SetDefaults(ctx) })(ctx, request)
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
