package snippet

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/canary"
	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/filter/endpoints"
	"lintel.dev/lintel/pkg/internal/filter/redirect"
	"lintel.dev/lintel/pkg/internal/filter/respond"
	"lintel.dev/lintel/pkg/internal/filter/rewrite"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxLocations bounds those of one text, each of which becomes a whole route.
const maxLocations = 256

// location is a location block.
type location struct {
	place
	match         model.PathMatch
	beatsPatterns bool
	body          *block
	// closed is why it answers 503.
	closed string
}

var locations = new(list[*location])

var locationSection = section{
	title: "Locations",
	directives: []directive{
		{
			syntax: "location [=|^~|~|~*] PATH|@NAME {}", in: Server | Location, read: readLocation,
			doc: "Adds a route. One in a server snippet has none of the annotations' protection; a nested one keeps that of the path around it.",
		},
		{
			syntax: "internal", in: Location, read: flag(func(b *builder) { b.Out.Internal = true }),
			doc: "Answers 404 unless a rewrite, an error page or `X-Accel-Redirect` led here.",
		},
		{
			syntax: "stub_status [on]", in: Location, read: flag(serveStatus),
			doc: "Answers with the counts of connections, in nginx's format.",
		},
	},
}

// flag reads a directive that has no value.
func flag(apply func(*builder)) func(*reader) error {
	return func(r *reader) error {
		r.effect(apply)
		return nil
	}
}

func serveStatus(b *builder) {
	if b.depth == len(b.scope)-1 {
		b.set(respond.Config{Status: http.StatusOK, ContentType: "text/plain", Connections: true})
	}
}

func readLocation(r *reader) error {
	if r.locations++; r.locations > maxLocations {
		return fmt.Errorf("there are more than %d", maxLocations)
	}
	l := &location{place: r.place(), body: &block{}}
	if err := l.readMatch(r.Args); err != nil {
		return err
	}
	if l.match.Type == model.PathNamed && r.in&Server == 0 {
		return mistake("a named location cannot be nested", "move it to the server-snippet")
	}
	if slices.ContainsFunc(locations.in(r.into), func(other *location) bool { return other.match == l.match && l.match.Type != model.PathPattern }) {
		return mistake("there is another for "+value.Quote(l.match.Value), "join the two")
	}
	inner := r.inner(Location, l.body)
	inner.location, inner.closed = l, &l.closed
	inner.readAll(r.Block)
	locations.add(r.into, l)
	return nil
}

func (l *location) readMatch(args []string) error {
	modifier, path := args[0], args[len(args)-1]
	if len(args) == 1 {
		// nginx also takes a modifier that touches its path.
		modifier = ""
		for _, known := range []string{"=", "^~", "~*", "~"} {
			if rest, found := strings.CutPrefix(path, known); found {
				modifier, path = known, rest
				break
			}
		}
	}
	l.match = model.PathMatch{Type: model.PathPrefix, Value: path}
	switch {
	case path == "":
		return errors.New("it has no path")
	case modifier == "~" || modifier == "~*":
		l.match.Type, l.match.IgnoreCase = model.PathPattern, modifier == "~*"
		_, err := pattern(path, l.match.IgnoreCase)
		return err
	case modifier == "=":
		l.match.Type = model.PathExact
	case modifier == "^~":
		l.beatsPatterns = true
	case modifier != "":
		return mistake(value.Not(modifier, "a modifier").Error(), "use =, ^~, ~ or ~*")
	case strings.HasPrefix(path, "@"):
		l.match.Type = model.PathNamed
	}
	return nil
}

// locations builds those of the innermost level, each on a route from base.
func (s *Site) locations(around scope, path *Path, base func() Route) []Route {
	var routes []Route
	for _, l := range locations.at(around[len(around)-1]) {
		route := base()
		route.Out.Match, route.BeatsPatterns = model.Match{Path: l.match}, l.beatsPatterns
		origin := &route.Out.Origin
		if path == nil {
			origin.Kind, origin.Namespace, origin.Name = l.env.Object.Kind, l.env.Object.Namespace, l.env.Object.Name
		}
		origin.Field, origin.Path = string(l.env.Field), l.match.Value
		if route.Out.Closed = l.closed; l.closed == "" {
			s.build(&route, around.with(level{l.body}), path)
		}
		if route.Out.Closed != "" {
			route.Out, route.Filters = model.Route{Match: route.Out.Match, Origin: *origin, Closed: route.Out.Closed}, nil
		}
		routes = append(routes, route)
	}
	return routes
}

// inherited is what a nested location starts from: all of the route around it,
// but for its steps and its backends.
func inherited(outer Route) Route {
	return Route{
		Out:     model.Route{Origin: outer.Out.Origin, Transport: outer.Out.Transport},
		Filters: without(outer.Filters, cors.Config{}, redirect.Config{}, rewrite.Config{}, canary.Config{}, endpoints.Config{}, respond.Config{}),
	}
}
