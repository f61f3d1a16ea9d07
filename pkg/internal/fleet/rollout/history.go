package rollout

import (
	"maps"
	"slices"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// History has the outcome of each revision that is kept. That of a revision
// in progress, or of one that a newer one overtook, is empty.
type History map[int64]v1alpha1.RolloutPhase

// LastGood returns the newest revision below a number that passed every wave, or 0.
func (h History) LastGood(below int64) (last int64) {
	for number, outcome := range h {
		if outcome == v1alpha1.RolloutComplete && number < below {
			last = max(last, number)
		}
	}
	return last
}

// After returns the history with what a status says of its revisions.
func (h History) After(status *v1alpha1.BundleStatus) History {
	after := maps.Clone(h)
	if status.Revision == 0 {
		return after
	}
	for number, outcome := range h {
		switch {
		case number == status.GoodRevision:
			after[number] = v1alpha1.RolloutComplete
		case number > status.GoodRevision && number <= status.Revision &&
			(outcome == v1alpha1.RolloutComplete || status.Phase == v1alpha1.RolloutRolledBack):
			after[number] = v1alpha1.RolloutRolledBack
		}
	}
	return after
}

// Surplus returns the revisions past the limit. Those in use do not count, and
// neither does the good one before the present, which is where `rollback` leads.
func (h History) Surplus(status *v1alpha1.BundleStatus, sites []*Site, limit int) []int64 {
	spare := maps.Clone(h)
	for _, number := range []int64{status.Revision, status.GoodRevision, h.LastGood(status.GoodRevision)} {
		delete(spare, number)
	}
	for _, site := range sites {
		delete(spare, site.assigned())
	}
	numbers := slices.Sorted(maps.Keys(spare))
	return numbers[:max(0, len(numbers)-limit)]
}
