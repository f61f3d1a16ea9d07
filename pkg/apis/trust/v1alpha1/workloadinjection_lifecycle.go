package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// A WorkloadInjection is Ready when all of these conditions are true.
const (
	// InjectionMeshAvailable says that a new pod could get a proxy, and the proxy a certificate and routes.
	InjectionMeshAvailable apis.ConditionType = "MeshAvailable"
	// InjectionChoiceValid says that the spec is valid, and that each namespace it names can be injected.
	InjectionChoiceValid apis.ConditionType = "ChoiceValid"
	// InjectionPodsMeshed says that every chosen pod has the current proxy and bundle.
	InjectionPodsMeshed apis.ConditionType = "PodsMeshed"
)

var injectionConditions = apis.NewLivingConditionSet(InjectionMeshAvailable, InjectionChoiceValid, InjectionPodsMeshed)

var _ duckv1.KRShaped = (*WorkloadInjection)(nil)

// GetGroupVersionKind implements kmeta.OwnerRefable.
func (*WorkloadInjection) GetGroupVersionKind() schema.GroupVersionKind {
	return SchemeGroupVersion.WithKind("WorkloadInjection")
}

// GetConditionSet implements duckv1.KRShaped.
func (*WorkloadInjection) GetConditionSet() apis.ConditionSet { return injectionConditions }

// GetStatus implements duckv1.KRShaped.
func (w *WorkloadInjection) GetStatus() *duckv1.Status { return &w.Status.Status }

// IsReady reports whether the condition Ready is true.
func (s *WorkloadInjectionStatus) IsReady() bool { return s.GetCondition(apis.ConditionReady).IsTrue() }

// Mark sets a condition: to true if there is no reason against it. Ready takes the reason of the last one that is marked false.
func (s *WorkloadInjectionStatus) Mark(condition apis.ConditionType, reason, message string) {
	if reason == "" {
		injectionConditions.Manage(s).MarkTrue(condition)
	} else {
		injectionConditions.Manage(s).MarkFalse(condition, reason, "%s", message)
	}
}

// MarkUnjudged says that the pods cannot be judged, and forgets what was known of them.
func (s *WorkloadInjectionStatus) MarkUnjudged(reason string) {
	*s = WorkloadInjectionStatus{Status: s.Status}
	injectionConditions.Manage(s).MarkUnknown(InjectionPodsMeshed, reason, "The pods were not looked at.")
}
