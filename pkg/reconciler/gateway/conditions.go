package gateway

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mergeConditions returns the wanted conditions, for the given generation. One whose status stays keeps its place
// and its time. So do those that others have added, whose types have a domain.
func mergeConditions(current, wanted []metav1.Condition, generation int64) []metav1.Condition {
	merged := slices.DeleteFunc(slices.Clone(current), func(c metav1.Condition) bool {
		domain, _, prefixed := strings.Cut(c.Type, "/")
		ours := !prefixed || strings.HasSuffix("."+domain, ".lintel.dev")
		return ours && meta.FindStatusCondition(wanted, c.Type) == nil
	})
	for _, condition := range wanted {
		condition.ObservedGeneration, condition.LastTransitionTime = generation, metav1.Time{}
		meta.SetStatusCondition(&merged, condition)
	}
	return merged
}

// mergeEntries replaces our entries in a list that many controllers share, and leaves all others as and where they are.
// Ours that do not fit under the API's limit are left out.
func mergeEntries[E any](current, wanted []E, limit int, ours func(E) bool, same func(a, b E) bool, merge func(current, wanted E) E) []E {
	merged := make([]E, 0, len(current))
	wanted = slices.Clone(wanted)
	for _, entry := range current {
		if !ours(entry) {
			merged = append(merged, entry)
		} else if i := slices.IndexFunc(wanted, func(w E) bool { return same(entry, w) }); i >= 0 {
			merged = append(merged, merge(entry, wanted[i]))
			wanted = slices.Delete(wanted, i, i+1)
		}
	}
	for _, entry := range wanted[:min(len(wanted), max(0, limit-len(merged)))] {
		var none E
		merged = append(merged, merge(none, entry))
	}
	return merged
}

// denied returns the conditions with one turned false. If it is false already, its own reason is the better one.
func denied(conditions []metav1.Condition, conditionType, reason, message string) []metav1.Condition {
	conditions = slices.Clone(conditions)
	if !meta.IsStatusConditionFalse(conditions, conditionType) {
		meta.SetStatusCondition(&conditions, metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message})
	}
	return conditions
}
