package nginx

import (
	"cmp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
)

// location is a route that competes for a place.
type location struct {
	*model.Route
	beatsPatterns bool
}

// orderRoutes turns nginx's way of choosing a location into a list in which the first match wins.
// It changes no route: where it needs another, it makes a copy.
func (h *host) orderRoutes() []*model.Route {
	slices.SortStableFunc(h.routes, func(a, b *route) int {
		if order := longestFirst(a.path.text, b.path.text); order != 0 {
			return order
		}
		return b.rootRank() - a.rootRank()
	})
	var exact, patterns []*model.Route
	var prefixes []location
	sort := func(r location) {
		switch r.Match.Path.Type {
		case model.PathExact:
			exact = append(exact, r.Route)
		case model.PathPattern:
			patterns = append(patterns, r.Route)
		default:
			prefixes = append(prefixes, r)
		}
	}
	for i := range h.added {
		sort(location{&h.added[i].Route, h.added[i].beatsPatterns})
	}
	for _, r := range h.routes {
		if r.out.Match.Path.Type == model.PathExact {
			sort(location{Route: &r.out})
		}
	}
	for _, r := range h.routes {
		switch match := r.out.Match.Path; {
		case match.Type == model.PathExact:
		case match.Type == model.PathPattern && !h.regex:
			// A refused Ingress closes its patterns, but not over the longer paths of its neighbours.
			prefixes = append(prefixes, location{Route: &r.out})
		case match.Type == model.PathSegments && len(h.added) > 0 && !strings.HasSuffix(match.Value, "/"):
			// In nginx these are two locations, and only the second can lose to a pattern.
			sort(location{Route: new(withPath(r.out, model.PathExact, match.Value))})
			sort(location{Route: new(withPath(r.out, model.PathPrefix, match.Value+"/"))})
		default:
			sort(location{Route: &r.out})
		}
	}
	slices.SortStableFunc(prefixes, func(a, b location) int { return len(b.Match.Path.Value) - len(a.Match.Path.Value) })
	early, late := splitAtPatterns(prefixes, patterns)
	return slices.Concat(exact, h.slashRedirects(), early, patterns, late)
}

func copies(routes []*model.Route) (all []model.Route) {
	for _, r := range routes {
		all = append(all, *r)
	}
	return all
}

// rootRank puts the host's root before an Exact /. As patterns the two are equal, and the latter must not take every path.
func (r *route) rootRank() int {
	if r.path.claim() == rootClaim {
		return 1
	}
	return 0
}

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(b, a)) }

func withPath(r model.Route, how model.PathType, path string) model.Route {
	r.Match.Path = model.PathMatch{Type: how, Value: path}
	return r
}

// splitAtPatterns returns the prefixes to try before the patterns, and those to
// try after. One that lies within a prefix which beats patterns must come before
// that, and so tries the patterns itself.
func splitAtPatterns(prefixes []location, patterns []*model.Route) (early, late []*model.Route) {
	var strong []string
	for _, r := range prefixes {
		if r.beatsPatterns {
			strong = append(strong, r.Match.Path.Value)
		}
	}
	for _, r := range prefixes {
		switch {
		case r.beatsPatterns:
			early = append(early, r.Route)
		case slices.ContainsFunc(strong, func(prefix string) bool { return strings.HasPrefix(r.Match.Path.Value, prefix) }):
			nesting := *r.Route
			nesting.Nested = slices.Concat(r.Nested, copies(patterns))
			early = append(early, &nesting)
		default:
			late = append(late, r.Route)
		}
	}
	return early, late
}
