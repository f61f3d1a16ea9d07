package snippet

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// builder is a route, or a host, that snippets are amending. The effects of
// directives fill its fields, and the sections' hooks make filters of them.
type builder struct {
	*Route
	site  *Site
	scope scope
	// path is nil unless the route is an Ingress's, or nested in one.
	path   *Path
	onHost bool
	// depth is that of the level whose effects are being applied.
	depth int

	reply       script.Reply
	definitions []variables.Definition
	script      scriptState
	carrier     carrierState
	headers     headerState
	limits      limitState
	cache       cacheState
	body        bodyState
	auth        authState
	// addressHeader and firstBuffer are real_ip_header and client_header_buffer_size.
	addressHeader string
	firstBuffer   int
	intercept     *bool
}

// effect is what a directive with a single value does.
type effect struct {
	apply     func(*builder)
	everyPath bool
}

var effects = new(list[effect])

func (s *Site) newBuilder(route *Route, in scope, path *Path) *builder {
	b := &builder{Route: route, site: s, scope: in, path: path, reply: s.Defaults.Reply}
	if path != nil {
		b.reply = path.Reply
	}
	b.startCarrier()
	return b
}

func (b *builder) applyEffects() {
	for b.depth = range b.scope {
		for _, e := range effects.at(b.scope[b.depth]) {
			if !e.everyPath || !b.overridden(b.depth) {
				e.apply(b)
			}
		}
	}
}

// overridden reports whether what ingress-nginx writes into every path hides a level.
func (b *builder) overridden(depth int) bool { return b.path != nil && depth < pathDepth }

// isPath reports whether this is an Ingress's own route, and no location of a snippet.
func (b *builder) isPath() bool { return b.path != nil && len(b.scope) == pathDepth+1 }

// own is the innermost level.
func (b *builder) own() level { return b.scope[len(b.scope)-1] }

// belowPath is nearest, for a list of which ingress-nginx gives every path some entries.
func belowPath[T any](b *builder, l *list[T]) []T {
	entries, depth := l.nearest(b.scope)
	if b.overridden(depth) {
		return nil
	}
	return entries
}

// beside is nearest, for a list in which annotations may have given the path the entries ours.
func beside[T any](b *builder, l *list[T], ours []T) []T {
	entries, depth := l.nearest(b.scope)
	switch {
	case depth == pathDepth:
		return slices.Concat(ours, entries)
	case depth < pathDepth && len(ours) > 0:
		return ours
	}
	return entries
}

func (b *builder) report(f finding.Finding) {
	if reason := b.site.Report(f); f.Severity == finding.Invalid && b.Out.Closed == "" {
		b.Out.Closed = reason
	}
}

func (b *builder) add(config model.FilterConfig) { b.Filters = append(slices.Clip(b.Filters), config) }

// set adds a filter in place of all others of its kind.
func (b *builder) set(config model.FilterConfig) {
	b.Filters = without(b.Filters, config)
	b.add(config)
}

// without returns a copy of the filters that lacks some kinds.
func without(filters []model.FilterConfig, kinds ...model.FilterConfig) []model.FilterConfig {
	return slices.DeleteFunc(slices.Clone(filters), func(config model.FilterConfig) bool {
		return slices.ContainsFunc(kinds, func(kind model.FilterConfig) bool { return kind.Kind() == config.Kind() })
	})
}

// current returns the first filter of a type, or its zero value.
func current[T model.FilterConfig](b *builder) (config T, present bool) {
	for _, candidate := range b.Filters {
		if config, present = candidate.(T); present {
			break
		}
	}
	return config, present
}

// edit changes the filter of a type, which it adds if need be. Change must not
// write to the slices and pointers that it finds there: other routes share them.
func edit[T model.FilterConfig](b *builder, change func(*T)) {
	config, _ := current[T](b)
	change(&config)
	b.set(config)
}
