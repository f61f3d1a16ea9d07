package hook

import (
	"context"
	"encoding/json"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/apis/duck"
	"knative.dev/pkg/webhook"
)

// ByKind passes each write of an object to the function for its kind, and allows all else.
func ByKind(kinds map[string]Admit) Admit {
	return func(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		admit := kinds[request.Kind.Kind]
		if admit == nil || request.SubResource != "" || request.Operation != admissionv1.Create && request.Operation != admissionv1.Update {
			return &admissionv1.AdmissionResponse{Allowed: true}
		}
		return admit(ctx, request)
	}
}

// Default patches in what setDefaults adds and nothing else, so a field of a later release survives it.
func Default[T any](setDefaults func(context.Context, *T)) Admit {
	return func(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		response := &admissionv1.AdmissionResponse{Allowed: true}
		var submitted, defaulted T
		// To refuse what cannot be decoded is for validation.
		if json.Unmarshal(request.Object.Raw, &submitted) != nil || json.Unmarshal(request.Object.Raw, &defaulted) != nil {
			return response
		}
		setDefaults(ctx, &defaulted)
		patch, err := duck.CreatePatch(&submitted, &defaulted)
		if err == nil && len(patch) > 0 {
			response.PatchType = new(admissionv1.PatchTypeJSONPatch)
			response.Patch, err = patch.MarshalJSON()
		}
		if err != nil {
			return webhook.MakeErrorStatus("cannot fill in the defaults: %v", err)
		}
		return response
	}
}

// Validate refuses an object for which validate returns errors, and passes on its warnings.
// In an update, apis.GetBaseline has the stored object. One that is being deleted is never refused.
func Validate[T any](validate func(context.Context, *T) *apis.FieldError) Admit {
	return func(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		response := &admissionv1.AdmissionResponse{Allowed: true}
		var metadata metav1.PartialObjectMetadata
		if json.Unmarshal(request.Object.Raw, &metadata) == nil && metadata.DeletionTimestamp != nil {
			return response
		}
		var submitted, stored T
		if err := json.Unmarshal(request.Object.Raw, &submitted); err != nil {
			return webhook.MakeErrorStatus("cannot decode the %s: %v", request.Kind.Kind, err)
		}
		if request.Operation == admissionv1.Update && json.Unmarshal(request.OldObject.Raw, &stored) == nil {
			ctx = apis.WithinUpdate(ctx, &stored)
		}
		faults := validate(ctx, &submitted)
		if errs := faults.Filter(apis.ErrorLevel); errs != nil {
			response = webhook.MakeErrorStatus("%v", errs)
		}
		for _, warning := range faults.Filter(apis.WarningLevel).WrappedErrors() {
			response.Warnings = append(response.Warnings, warning.Error())
		}
		return response
	}
}
