package dataplane

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
)

// route is a compiled model.Route. It never changes, and may serve in several versions of its host.
type route struct {
	*action
	match    router.Rule
	origin   model.Origin
	internal bool
	// digest is that of its text, and zero if it could not be compiled.
	digest model.Digest
}

// routeSource is a route of a host that is about to be built.
type routeSource struct {
	text   model.RouteText
	digest model.Digest
	// last is the same route in the host's last version. If there is none, config is set.
	last   *route
	config *model.Route
}

// readRoutes decodes the routes that a host's last table, if it has one, lacks.
func readRoutes(texts []model.RouteText, last *router.Routes[*route]) ([]routeSource, error) {
	known := map[model.Digest]*route{}
	if last != nil {
		known = make(map[model.Digest]*route, len(texts))
		for _, r := range last.Targets() {
			known[r.digest] = r
		}
	}
	sources := make([]routeSource, len(texts))
	for i, text := range texts {
		source := &sources[i]
		source.text, source.digest = text, text.Digest()
		if source.last = known[source.digest]; source.last != nil {
			continue
		}
		var err error
		if source.config, err = text.Decode(); err != nil {
			return nil, fmt.Errorf("decoding a route: %w", err)
		}
	}
	return sources, nil
}

// compileRoutes closes a route that cannot be built, and keeps its place, so
// that its requests do not fall to a broader one.
func compileRoutes(sources []routeSource, env *env) *router.Routes[*route] {
	table := &router.Routes[*route]{}
	table.Grow(len(sources))
	for _, source := range sources {
		r := source.last
		if r == nil || !env.reuse(r.action) {
			if source.config == nil {
				source.config, _ = source.text.Decode() // It could be decoded for the last version.
			}
			r = newRoute(source.config, env.action(source.config, source.text.ActionDigest()), source.digest, env)
		}
		table.Add(&r.match, r)
	}
	return table
}

// compileNested is compileRoutes for those within an action, which holds what they use.
func compileNested(configs []model.Route, env *env) *router.Routes[*route] {
	table := &router.Routes[*route]{}
	for i := range configs {
		a := &action{}
		a.build(&configs[i], env)
		r := newRoute(&configs[i], a, model.Digest{}, env)
		table.Add(&r.match, r)
	}
	return table
}

func newRoute(config *model.Route, does *action, digest model.Digest, env *env) *route {
	match, err := router.Compile(config.Match)
	if err != nil {
		// What it would have matched is unknown, so all that is left is closed.
		env.reject(config.Origin, err)
		return &route{action: &action{handler: closed(err)}, match: router.Everything(), origin: config.Origin}
	}
	return &route{action: does, match: match, origin: config.Origin, internal: config.Internal, digest: digest}
}
