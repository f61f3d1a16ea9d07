package nginx

import (
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// ingressesOn returns the Ingresses with routes for a host, oldest first,
// apart from those that --host-ownership keeps out of it.
func ingressesOn(c *translate.Context, name string) (members, intruders []*ingress) {
	owner := reservedBy(c, name)
	for _, in := range ingressesUnder(c, byHost, translate.Term{Name: name}) {
		switch {
		case !slices.Contains(in.hosts(), name):
		case owner.excludes(in):
			intruders = append(intruders, in)
		default:
			members = append(members, in)
		}
	}
	return members, intruders
}

// hasRules is the unit that says whether an Ingress serves the host of this name.
type hasRules string

func (name hasRules) Translate(c *translate.Context) bool {
	members, _ := ingressesOn(c, string(name))
	return slices.ContainsFunc(members, func(in *ingress) bool { return !in.canary })
}

// reservation is where a name was first claimed. It is empty for a name that is open to all.
type reservation place

func (r reservation) excludes(in *ingress) bool {
	return r.object.Name != "" && r.object.Namespace != in.key.Namespace
}

func reservedBy(c *translate.Context, name string) reservation {
	if c.Options().HostOwnership != translate.HostsByNamespace {
		return reservation{}
	}
	return translate.Read(c, reservationUnit(name))
}

// reservationUnit finds the oldest main Ingress that has this name as a host or as an alias.
type reservationUnit string

func (u reservationUnit) Translate(c *translate.Context) reservation {
	name, term := string(u), translate.Term{Name: string(u)}
	claimants := slices.Concat(ingressesUnder(c, byHost, term), ingressesUnder(c, byAlias, term))
	slices.SortFunc(claimants, byAge)
	for _, in := range claimants {
		switch {
		case in.canary:
		case slices.Contains(in.hosts(), name):
			return reservation(in.at(in.hostField(name)))
		case slices.Contains(serverAlias.get(in).names, name):
			return reservation(serverAlias.on(in))
		}
	}
	return reservation{}
}

// byAlias files Ingresses under their server-alias names, whatever the annotation's prefix.
var byAlias = &translate.Index{Kind: translate.Ingress, Terms: func(object translate.Object) []translate.Term {
	var terms []translate.Term
	for full, text := range object.GetAnnotations() {
		if strings.HasSuffix(full, "/"+serverAlias.name) {
			parsed, _ := aliasesType.Parse(text)
			for _, name := range parsed.names {
				terms = append(terms, translate.Term{Name: name})
			}
		}
	}
	return terms
}}

// reportIntruder tells both sides that a field of another namespace does not get a reserved name.
func (s step) reportIntruder(at place, name string, owner reservation) {
	s.reportLoss(at.differing().invalid(fmt.Sprintf("%s is reserved for the namespace of the older %s", name, owner.object),
		"use another name, or move the Ingress to that namespace"), finding.Closed, "this Ingress is not served there")
	s.report(place(owner).note(fmt.Sprintf("it keeps %s from %s", name, at.object)))
}
