package work

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/tally"
)

// spoiltBaseline returns the baseline for when the trial ends without proof. Its errors are in the
// recent traffic, and would excuse those of the next change.
func (b *bundle) spoiltBaseline() baseline {
	kept := b.Baseline
	if time.Now().After(kept.Until) {
		kept = baseline{}
	}
	t := b.Trial
	// A change that has stood for long is the level to compare with.
	if t == nil || !t.Soaked.IsZero() && time.Since(t.Soaked) > memory && !t.failed() {
		return kept
	}
	level := tally.ByHost{}
	if !t.Soaked.IsZero() && !t.failed() {
		maps.Copy(level, t.After)
	}
	maps.Copy(level, t.Before)
	return kept.with(t.Scope, level, time.Now().Add(memory))
}

func (t *trial) failed() bool {
	verdict, _ := t.verdict()
	return verdict == fleet.VerdictErrorsRose
}

// with returns the baseline with other counts for the hosts of a scope.
func (l baseline) with(within scope, counts tally.ByHost, until time.Time) baseline {
	merged := tally.ByHost{}
	for name, count := range l.Counts {
		if !within.has(name) {
			merged[name] = count
		}
	}
	maps.Copy(merged, counts)
	return baseline{Hosts: sets.List(sets.New(slices.Concat(l.Hosts, within.Hosts)...)), Counts: merged, Until: until}
}

// over returns the earlier level of a scope's hosts. It is the recent one, except where the baseline
// speaks of a host whose recent traffic has not shown itself to be as good.
func (l baseline) over(recent byOrigin, within scope, check fleet.Check) tally.ByHost {
	level, spoilt := within.pick(recent), scope{Hosts: l.Hosts}
	maps.DeleteFunc(level, func(name string, counts tally.Counts) bool {
		return spoilt.has(name) && check.Judge(countsOf(l.Counts[name]), countsOf(counts)) != fleet.VerdictHealthy
	})
	for name, counts := range l.Counts {
		if within.has(name) && counts.Requests > level[name].Requests {
			level[name] = counts
		}
	}
	return level
}
