package snippet

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/compress"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
)

// Site is a host with the snippets above its paths.
type Site struct {
	// Host gets what snippets say about its clients.
	Host *model.Host
	HTTP *Snippet
	// Server is the annotation's snippet, then the ConfigMap's.
	Server []*Snippet
	// Paths are the snippets of all its paths.
	Paths    []*Snippet
	Defaults *Defaults

	// Bare returns the filters that the ConfigMap gives a snippet's location.
	Bare func() []model.FilterConfig
	// Order puts nested locations in the order in which the first match wins.
	Order func([]Route) []model.Route
	// Service returns the backend that ingress-nginx calls by a label, if a
	// snippet of that object may use it.
	Service func(user finding.Object, label string) (backend string, found bool)
	// Report takes the findings that only a route reveals. An invalid one closes that route.
	Report func(finding.Finding) (reason string)
}

// Defaults are what the ConfigMap's keys say, for snippets to inherit.
type Defaults struct {
	Reply  script.Reply
	Client model.ClientLimits
	Trust  model.Trust
	// Headers are the edits of every response.
	Headers []headeredit.Edit
	// Hidden are the backends' headers that clients do not get.
	Hidden       []string
	ServerTokens bool
	Blocked      []access.AddressRule
	// Gzip and Brotli are the settings that apply once a snippet turns them on.
	Gzip, Brotli     compress.Coding
	GzipOn, BrotliOn bool
	// Log is the access log, whether or not it is on.
	Log   accesslog.Log
	LogOn bool

	RateStatus, ConnectionStatus int
}

// Route is a route whose filters are still typed.
type Route struct {
	Out     model.Route
	Filters []model.FilterConfig
	// BeatsPatterns is nginx's ^~.
	BeatsPatterns bool
	// Slashed says that the path without its final slash should redirect here.
	Slashed bool
	// Reply is how its redirects are dressed, once snippets have had their say.
	Reply script.Reply
}

// Path is what an Ingress adds to its routes.
type Path struct {
	// Location is the annotation's snippet, then the ConfigMap's.
	Location []*Snippet
	// Auth is for the call of the auth service, if the route makes one.
	Auth  *Snippet
	Reply script.Reply
	// OwnAddresses says that annotations gave the route its address rules.
	OwnAddresses bool
	// RewritesToURL says that the route's redirect, if any, comes from rewrite-target.
	RewritesToURL bool
	// OwnSatisfy says that an annotation chose how its guards combine.
	OwnSatisfy bool
	// OwnConnection says that an annotation fixed the Connection header, and so stops upgrades.
	OwnConnection bool
}

// The depths of the levels in every scope.
const (
	httpDepth = iota
	serverDepth
	pathDepth
)

func (s *Site) scope() scope { return scope{levelOf(s.HTTP), levelOf(s.Server...)} }

// AmendHost changes the filters that run before a route is chosen.
func (s *Site) AmendHost(filters []model.FilterConfig) []model.FilterConfig {
	b := s.newBuilder(&Route{Filters: filters}, s.scope(), nil)
	b.onHost = true
	b.applyEffects()
	for _, section := range sections {
		if section.host != nil {
			section.host(b)
		}
	}
	if b.Out.Closed != "" {
		s.Host.Closed = b.Out.Closed
	}
	return b.Filters
}

// Locations returns the routes that the server's snippets add, each complete.
func (s *Site) Locations() []Route {
	return s.locations(s.scope(), nil, func() Route { return Route{Out: model.Route{Transport: nginxTransport}, Filters: s.Bare()} })
}

// AmendRoute changes a route of an Ingress, once its annotations have had their say.
func (s *Site) AmendRoute(route *Route, path *Path) {
	s.build(route, s.scope().with(levelOf(path.Location...)), path)
}

func (s *Site) build(route *Route, in scope, path *Path) {
	before := *route
	before.Filters = slices.Clone(route.Filters)

	b := s.newBuilder(route, in, path)
	b.applyEffects()
	for _, section := range sections {
		if section.route != nil {
			section.route(b)
		}
	}
	route.Reply = b.reply
	if nested := s.locations(in, path, func() Route { return inherited(before) }); len(nested) > 0 {
		route.Out.Nested = s.Order(nested)
	}
}
