package check

import (
	"cmp"
	"regexp"
	"slices"
)

// noise is what keeps two mentions of one field from being equal: list positions, and the wrapping of a key.
var noise = regexp.MustCompile(`\[\d+\]|^metadata\.annotations\[([^/\]]*/)?|\]$`)

func summarize(report *Report) Summary {
	const mostCauses = 5
	ingresses, gatewayAPI, others := tally(report.Ingresses), tally(report.GatewayAPI), tally(report.Others)
	summary := Summary{
		Same: ingresses[Same], Differs: ingresses[Differs], Refused: ingresses[Refused],
		GatewayAPIServed: gatewayAPI[Served], GatewayAPIRefused: gatewayAPI[Refused],
		OthersDiffering: others[Differs], OthersRefused: others[Refused],
	}
	counts := map[string]int{}
	for _, subject := range report.Ingresses {
		if subject.Verdict == Same && subject.HasTraps() {
			summary.Traps++
		}
		fields := map[string]bool{"": true}
		for _, f := range subject.Findings {
			if verdictOf(f.Finding) == Same {
				continue
			}
			if field := noise.ReplaceAllString(string(f.Field), ""); !fields[field] {
				fields[field] = true
				counts[field]++
			}
		}
	}
	for field, count := range counts {
		if count > 1 {
			summary.Causes = append(summary.Causes, Cause{field, count})
		}
	}
	slices.SortFunc(summary.Causes, func(a, b Cause) int { return cmp.Or(b.Ingresses-a.Ingresses, cmp.Compare(a.Field, b.Field)) })
	summary.Causes = summary.Causes[:min(mostCauses, len(summary.Causes))]
	return summary
}

func tally(subjects []Subject) map[Verdict]int {
	counts := map[Verdict]int{}
	for _, subject := range subjects {
		counts[subject.Verdict]++
	}
	return counts
}
