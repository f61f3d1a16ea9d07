// Package board gathers and prints what `lintel fleet status` shows.
package board

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// Query narrows a board to one Bundle, one site, or both.
type Query struct{ Bundle, Site string }

func (q Query) narrow() bool { return q != Query{} }

// Board is the state of a fleet. Its JSON is what scripts read.
type Board struct {
	Bundles []Bundle `json:"bundles"`
	Sites   []Site   `json:"sites"`

	query Query
}

// Bundle is a Bundle's status.
type Bundle struct {
	Name   string `json:"name"`
	Paused bool   `json:"paused"`
	// Stale says that the hub has yet to act on the latest change of the spec.
	Stale bool `json:"stale"`
	v1alpha1.BundleStatus
	// History is there only for a query that names the Bundle.
	History []Revision `json:"history,omitempty"`
}

// Revision is one that the hub keeps.
type Revision struct {
	Number  int64                 `json:"number"`
	Created metav1.Time           `json:"created"`
	Outcome v1alpha1.RolloutPhase `json:"outcome,omitempty"`
}

// Site is a Site's status.
type Site struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Online bool              `json:"online"`
	// State and Message are from the Site's condition Ready.
	State   string               `json:"state"`
	Message string               `json:"message,omitempty"`
	Report  *v1alpha1.SiteReport `json:"report,omitempty"`
	// Assignments are there only for a narrowed query.
	Assignments []Assignment `json:"assignments,omitempty"`
}

// Assignment is a request to a site, and its answer. Its phase is Pending until there is one.
type Assignment struct {
	Bundle   string                   `json:"bundle"`
	Action   v1alpha1.Action          `json:"action"`
	Revision int64                    `json:"revision"`
	Running  int64                    `json:"running"`
	Phase    v1alpha1.AssignmentPhase `json:"phase"`
	Message  string                   `json:"message,omitempty"`
	Traffic  *v1alpha1.Traffic        `json:"traffic,omitempty"`
}

const pending v1alpha1.AssignmentPhase = "Pending"

// objects are what a board is made from.
type objects struct {
	bundles     []*v1alpha1.Bundle
	revisions   []*v1alpha1.BundleRevision
	sites       []*v1alpha1.Site
	assignments []*v1alpha1.Assignment
}

func build(query Query, from objects) (*Board, error) {
	b := &Board{Bundles: []Bundle{}, Sites: []Site{}, query: query}
	for _, bundle := range from.bundles {
		b.Bundles = append(b.Bundles, describeBundle(bundle, from.revisions))
	}
	assignments := map[string][]Assignment{}
	for _, assignment := range from.assignments {
		assignments[assignment.Namespace] = append(assignments[assignment.Namespace], describeAssignment(assignment))
	}
	for _, site := range from.sites {
		described := describeSite(site, assignments[site.HubNamespace()])
		if query.Bundle == "" || query.Site != "" || len(described.Assignments) > 0 {
			b.Sites = append(b.Sites, described)
		}
	}
	switch {
	case query.Bundle != "" && len(b.Bundles) == 0:
		return nil, fmt.Errorf("there is no Bundle %q; `lintel fleet status` lists them", query.Bundle)
	case query.Site != "" && len(b.Sites) == 0:
		return nil, fmt.Errorf("there is no Site %q; `lintel fleet status` lists them", query.Site)
	}
	if query.Site != "" && query.Bundle == "" {
		b.Bundles = slices.DeleteFunc(b.Bundles, func(bundle Bundle) bool {
			return !slices.ContainsFunc(b.Sites[0].Assignments, func(a Assignment) bool { return a.Bundle == bundle.Name })
		})
	}
	slices.SortFunc(b.Bundles, func(a, b Bundle) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(b.Sites, func(a, b Site) int { return cmp.Compare(a.Name, b.Name) })
	return b, nil
}

// NeedsOperator reports whether a Bundle is invalid, was rolled back, or has failed at a site.
func (b *Board) NeedsOperator() bool {
	return slices.ContainsFunc(b.Bundles, func(bundle Bundle) bool { return bundle.Ready().Status == metav1.ConditionFalse })
}

func describeBundle(bundle *v1alpha1.Bundle, revisions []*v1alpha1.BundleRevision) Bundle {
	described := Bundle{Name: bundle.Name, Paused: bundle.Spec.Paused, Stale: bundle.Status.ObservedGeneration < bundle.Generation, BundleStatus: bundle.Status}
	for _, revision := range revisions {
		if revision.Spec.Bundle == bundle.Name {
			described.History = append(described.History, Revision{revision.Spec.Number, revision.CreationTimestamp, revision.Outcome()})
		}
	}
	slices.SortFunc(described.History, func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	return described
}

func describeSite(site *v1alpha1.Site, assignments []Assignment) Site {
	slices.SortFunc(assignments, func(a, b Assignment) int { return cmp.Compare(a.Bundle, b.Bundle) })
	described := Site{Name: site.Name, Labels: site.Labels, Online: site.IsOnline(), State: "New", Report: site.Status.Report, Assignments: assignments}
	if ready := meta.FindStatusCondition(site.Status.Conditions, v1alpha1.SiteReady); ready != nil {
		described.State, described.Message = ready.Reason, ready.Message
	}
	return described
}

func describeAssignment(a *v1alpha1.Assignment) Assignment {
	described := Assignment{Bundle: a.Name, Action: a.Spec.Action, Revision: a.Spec.Revision, Running: a.Status.Revision, Phase: pending}
	if a.Status.ID == a.Spec.ID {
		described.Phase, described.Message, described.Traffic = a.Status.Phase, cmp.Or(a.Status.Message, a.Status.Reason), a.Status.Traffic
	}
	return described
}
