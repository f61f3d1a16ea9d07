package ingress

import (
	"fmt"
	"slices"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
)

// maxEvents bounds the findings, the rejections and the expiry warnings that are recorded for one object.
const maxEvents = 20

// event is something to say about an object. Equal events are said once.
type event struct {
	warning         bool
	reason, message string
	// occasion is not shown. It tells apart events that read alike and are both worth having.
	occasion string
}

var findingReasons = map[finding.Severity]string{
	finding.Note:       "Note",
	finding.Warning:    "Caution",
	finding.Unresolved: "Unresolved",
	finding.Invalid:    "Invalid",
}

// makeEvents returns all that there is to say about an object now.
func makeEvents(object translate.Object, outcome live.Outcome, expiring []event) []event {
	var findings, rejections, syncs []event
	// A policy's notes are the makings of its status, which is also what says where it is served.
	_, isPolicy := object.(*edgev1alpha1.RoutePolicy)
	for _, f := range outcome.Findings {
		if isPolicy && f.Severity == finding.Note {
			continue
		}
		findings = append(findings, event{warning: f.Severity != finding.Note, reason: findingReasons[f.Severity], message: f.Detail()})
	}
	for _, rejection := range outcome.Rejections {
		rejections = append(rejections, event{warning: true, reason: "Rejected", message: rejection})
	}
	if outcome.State == live.Served && !isPolicy {
		// An edit of annotations makes no new generation, but is a sync all the same.
		syncs = []event{{
			reason:   "Sync",
			message:  fmt.Sprintf("every ready proxy serves generation %d", object.GetGeneration()),
			occasion: fmt.Sprintf("%q", object.GetAnnotations()),
		}}
	}
	return slices.Concat(capped(findings), capped(rejections), capped(expiring), syncs)
}

func capped(events []event) []event {
	if len(events) <= maxEvents {
		return events
	}
	next := events[maxEvents]
	more := fmt.Sprintf("and %d more; `lintel check` lists every finding", len(events)-maxEvents)
	return append(events[:maxEvents:maxEvents], event{warning: next.warning, reason: next.reason, message: more})
}
