package work

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	// patience is how long a site waits before its status says what for.
	patience = 10 * time.Second
	// watchFor is how long after its soak a change without proof is still judged.
	watchFor = 24 * time.Hour
	// leastReportPause keeps counts that change all the time from becoming writes to the hub.
	leastReportPause = 5 * time.Second
	maxListedHosts   = 10
)

// advance takes the request in progress as far as the last pass and the latest overview allow.
func (b *bundle) advance(ctx context.Context) {
	current := b.worker.meter.latest()
	switch {
	case !b.progress.steppedBack.IsZero():
		b.awaitHub(ctx)
	case b.Goal == fleet.AssignmentServing && b.progress.served.IsZero():
		b.awaitServing(ctx, current)
	case b.Trial != nil:
		b.judge(ctx, current)
	case b.Goal != "" && b.progress.passed && b.trouble == nil:
		b.finish(ctx)
	}
}

func (b *bundle) awaitServing(ctx context.Context, current *overview.Overview) {
	waiting, refusal := b.progress.pending(b.Current, current)
	reason := reasonNotServed
	if b.trouble != nil {
		reason, waiting, refusal = reasonApplyFailed, b.trouble.Error(), b.progress.result.Lasting()
	}
	waited := time.Since(b.progress.began)
	switch {
	case refusal != nil && b.Trial != nil:
		b.fail(reason, refusal.Error())
	case refusal != nil:
		b.setStatus(fleet.AssignmentApplying, reason, refusal.Error())
	case waiting == "" && b.Trial == nil:
		b.finish(ctx)
	case waiting == "":
		b.progress.served, b.progress.counted, b.progress.reported = time.Now(), current, time.Now()
		if current != nil {
			b.progress.servedThere = current.Updated
		}
		b.judge(ctx, current)
	case b.Trial != nil && waited > b.Trial.Check.Deadline.Duration:
		b.fail(reason, fmt.Sprintf("not served within %s: %s", b.Trial.Check.Deadline.Duration, waiting))
	case waited > patience:
		b.setStatus(fleet.AssignmentApplying, reasonWaiting, waiting)
	}
}

// judge counts the traffic since the last overview, and ends the soak or the trial when their time has come.
func (b *bundle) judge(ctx context.Context, current *overview.Overview) {
	t, p := b.Trial, &b.progress
	if p.counted != nil && p.counted != current {
		t.After.Add(t.Scope.pick(between(p.counted, current)))
	}
	p.counted = current
	verdict, evidence := t.verdict()
	if verdict == fleet.VerdictErrorsRose {
		b.fail(string(verdict), evidence)
		return
	}

	soak := t.Check.Soak.Duration
	if t.Soaked.IsZero() {
		if !b.sparesUplink(ctx) {
			return
		}
		b.setStatus(fleet.AssignmentSoaking, "", "")
		// Only counts that reach to its end complete a soak.
		counted := soak == 0 || t.Scope.empty() || current != nil && current.Updated.Sub(p.servedThere) >= soak
		switch elapsed := time.Since(p.served); {
		case counted && elapsed >= soak:
			t.Soaked = time.Now()
			b.noteTraffic()
			b.finish(ctx)
		case elapsed > soak+max(t.Check.Deadline.Duration, 2*overview.Heartbeat):
			b.fail(reasonNoCounts, "the site's controller stopped publishing its counts during the soak")
			return
		}
	}
	proven := verdict == fleet.VerdictHealthy || t.Scope.empty()
	if over := !t.Soaked.IsZero() && (proven || time.Since(t.Soaked) > watchFor); over {
		b.noteTraffic()
		// The level that the change has shown is now the host's own.
		if time.Now().Before(b.Baseline.Until) {
			b.Baseline = b.Baseline.with(t.Scope, t.After, b.Baseline.Until)
		}
		b.Trial, b.unsaved = nil, true
	} else if time.Since(p.reported) >= max(leastReportPause, soak/4) {
		b.noteTraffic()
	}
}

// verdict judges each host, lest a busy one hide another's failure, and then their sum.
func (t *trial) verdict() (fleet.Verdict, string) {
	for _, name := range slices.Sorted(maps.Keys(t.After)) {
		before, after := countsOf(t.Before[name]), countsOf(t.After[name])
		if t.Check.Judge(before, after) == fleet.VerdictErrorsRose {
			if name == tally.Other {
				name = "names without a host"
			}
			return fleet.VerdictErrorsRose, fmt.Sprintf("%s had %s; before the change, %s", name, after, before)
		}
	}
	before, after := sum(t.Before), sum(t.After)
	return t.Check.Judge(before, after), fmt.Sprintf("the changed hosts had %s; before the change, %s", after, before)
}

func (b *bundle) noteTraffic() {
	t := b.Trial
	if t == nil || t.Scope.empty() {
		return
	}
	traffic := &fleet.Traffic{Before: sum(t.Before), After: sum(t.After)}
	for _, host := range t.Scope.Hosts[:min(len(t.Scope.Hosts), maxListedHosts)] {
		traffic.Hosts = append(traffic.Hosts, host[:min(len(host), 253)])
	}
	if !equality.Semantic.DeepEqual(traffic, b.Status.Traffic) {
		b.Status.Traffic, b.progress.reported, b.unsaved = traffic, time.Now(), true
	}
}

func countsOf(c tally.Counts) fleet.Counts {
	signed := func(n uint64) int64 { return int64(min(n, math.MaxInt64)) }
	return fleet.Counts{Requests: signed(c.Requests), ServerErrors: signed(c.ServerErrors), NotFound: signed(c.NotFound), TLSFailures: signed(c.TLSFailures)}
}

func sum(byHost tally.ByHost) (total fleet.Counts) {
	for _, counts := range byHost {
		total = total.Plus(countsOf(counts))
	}
	return total
}
