package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The conditions of a Bundle.
const (
	// BundleReady is true once the spec's content has passed every wave, and has failed at no site.
	BundleReady = "Ready"
	// BundleProven is true if traffic showed the newest revision to be healthy in every wave that has passed.
	BundleProven = "Proven"
)

// The reasons of BundleReady.
const (
	BundleInvalid        = "Invalid"
	BundleRollingOut     = "RollingOut"
	BundlePaused         = "Paused"
	BundleTooFewRequests = "TooFewRequests"
	BundleNoSiteServes   = "NoSiteServes"
	BundleRolledBack     = "RolledBack"
	BundleSitesFailed    = "SitesFailed"
	BundleComplete       = "Complete"
)

// Mark sets a condition for the observed generation.
func (s *BundleStatus) Mark(now metav1.Time, condition string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{
		Type: condition, Status: status, Reason: reason, Message: message, ObservedGeneration: s.ObservedGeneration, LastTransitionTime: now,
	})
}

// Ready returns the condition BundleReady, which is empty until the hub has seen the Bundle.
func (s *BundleStatus) Ready() metav1.Condition {
	if ready := meta.FindStatusCondition(s.Conditions, BundleReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

// OpenWave returns the wave in progress, or nil.
func (s *BundleStatus) OpenWave() *WaveStatus {
	if i := slices.IndexFunc(s.Waves, func(w WaveStatus) bool { return w.State == WaveOpen }); i >= 0 {
		return &s.Waves[i]
	}
	return nil
}

// Outcome returns how the revision's rollout ended. It is empty for one in progress, and for one that a newer one overtook.
func (r *BundleRevision) Outcome() RolloutPhase { return RolloutPhase(r.Labels[OutcomeLabel]) }
