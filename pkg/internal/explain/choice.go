package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
)

// nearest is how many losing rules are shown.
const nearest = 5

// Choice is the router's choice among the rules of one host.
type Choice struct {
	Host string `json:"host"`
	// Path is as the router sees it: decoded, with dot segments and repeated slashes resolved.
	Path   string `json:"path"`
	Winner *Rule  `json:"winner,omitempty"`
	// Canary is the rule that takes this request from the winner, with the winner's settings.
	Canary *Rule `json:"canary,omitempty"`
	// Losers are the rules that come nearest to winning.
	Losers []Rule `json:"losers,omitempty"`
}

// Rule is a path, where it is written, and why it wins or loses.
type Rule struct {
	Path     string         `json:"path"`
	Matching string         `json:"matching,omitempty"`
	Service  string         `json:"service,omitempty"`
	Object   finding.Object `json:"object,omitzero"`
	Field    finding.Field  `json:"field,omitempty"`
	Place    manifest.Place `json:"place,omitzero"`
	Why      string         `json:"why"`

	closeness int
}

// choose explains a routing. upstream names the backend that got the request in the end, if any did.
func choose(t *installation.Translation, routing dataplane.Routing, upstream string) Choice {
	choice := Choice{Host: routes.HostName(routing.Host), Path: routing.Path}
	seen := map[model.Origin]bool{}
	if won := routing.Chosen; won != nil {
		seen[won.Origin] = true
		choice.Winner = new(ruleOf(t, won, whyWins(won)+shares(won)))
	}
	// A rule's own route follows those that are derived from it, and is the one to speak of.
	for _, candidate := range slices.Backward(routing.Candidates) {
		route := candidate.Route
		if seen[route.Origin] || !routes.Written(route) {
			continue
		}
		seen[route.Origin] = true
		rule := ruleOf(t, route, whyMisses(route.Match, routing.Path))
		if rule.closeness = sharedLength(rule.Path, routing.Path); candidate.Matches && routing.Chosen != nil {
			rule.Why, rule.closeness = whyYields(route, routing.Chosen), rule.closeness+len(routing.Path)
		}
		choice.Losers = append(choice.Losers, rule)
	}
	choice.addUnrouted(t, routing, upstream)
	slices.SortStableFunc(choice.Losers, func(a, b Rule) int { return b.closeness - a.closeness })
	choice.Losers = choice.Losers[:min(nearest, len(choice.Losers))]
	return choice
}

func ruleOf(t *installation.Translation, route *model.Route, why string) Rule {
	origin := route.Origin
	rule := Rule{
		Path: routes.Path(route), Matching: routes.Matching(route.Match), Service: routes.Service(origin),
		Object: routes.Object(origin), Field: finding.Field(origin.Field), Why: why,
	}
	rule.Place = t.Installation.Locate(finding.Finding{Object: rule.Object, Field: rule.Field}).Place
	return rule
}

func whyWins(route *model.Route) string {
	switch {
	case route.Closed != "":
		return "matches, and is closed: " + route.Closed
	case !routes.Written(route) || route.Origin.Field == "spec.defaultBackend":
		return "no written path matches, so the request is left to the host's defaults"
	case len(routes.Conditions(route.Match)) > 0:
		return "is the most specific that matches: the path counts first, then the method, the headers and the query"
	case route.Match.Path.Type == model.PathExact:
		return "is the very path"
	case route.Match.Path.Type == model.PathPattern && !route.Match.Path.IgnoreCase:
		return "is the first pattern that matches"
	case route.Match.Path.Type == model.PathPattern:
		return "is the first pattern that matches; the longest are tried first, and case is ignored"
	}
	return "is the longest prefix that matches"
}

// shares warns that the backend shown is only one draw.
func shares(route *model.Route) string {
	var weights []string
	for _, backend := range route.Backends {
		if backend.Weight > 0 {
			weights = append(weights, fmt.Sprintf("%s %d", cmp.Or(backend.Name, "an invalid backend"), backend.Weight))
		}
	}
	if len(weights) < 2 {
		return ""
	}
	return "; each request draws its backend by weight: " + strings.Join(weights, ", ")
}

func whyYields(loser, winner *model.Route) string {
	switch {
	case winner.Match.Path.Type == model.PathExact && loser.Match.Path.Type != model.PathExact:
		return "matches too, but an exact path comes first"
	case winner.Match.Path.Type == model.PathPattern && loser.Match.Path.Type != model.PathPattern:
		return "matches too, but a pattern comes before a prefix"
	case len(loser.Match.Path.Value) < len(winner.Match.Path.Value):
		return "matches too, but is shorter"
	case len(routes.Conditions(loser.Match)) < len(routes.Conditions(winner.Match)):
		return "matches too, but has fewer conditions"
	}
	return "matches too, but is tried later"
}

func whyMisses(match model.Match, path string) string {
	value, conditions := match.Path.Value, strings.Join(routes.Conditions(match), ", ")
	switch rest, starts := strings.CutPrefix(path, value); {
	case match.Path.Type == model.PathPattern && conditions != "":
		return "needs both the pattern to match, and " + conditions
	case match.Path.Type == model.PathPattern:
		return "the pattern does not match"
	case starts && match.Path.Type == model.PathExact && rest != "":
		return "is exact, and the path goes on"
	case starts && match.Path.Type == model.PathSegments && rest != "" && rest[0] != '/' && !strings.HasSuffix(value, "/"):
		return "takes whole segments only: " + value + " and " + value + "/..."
	case starts:
		return "the path fits, but it needs " + conditions
	case sharedLength(value, path) == len(value):
		return "differs in upper and lower case"
	}
	return "the path does not start with it"
}

func sharedLength(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
