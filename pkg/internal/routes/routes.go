// Package routes lists the rules of a model as their authors know them.
package routes

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Rule is one path of one object on one host.
type Rule struct {
	Host string
	// TLS means that the host has been given a certificate.
	TLS bool
	model.Route
}

// In returns the rules of all the hosts among some entries, by host and path.
func In(entries []model.Entry) []Rule {
	var rules []Rule
	for _, entry := range entries {
		if entry.Key.Kind != model.KindHost {
			continue
		}
		if host, err := entry.Decode(); err == nil {
			rules = append(rules, of(host.(*model.Host))...)
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Origin.Path, b.Origin.Path))
	})
	return rules
}

// of leaves out the routes that nobody wrote, such as a health path or a redirect that adds a slash.
func of(host *model.Host) []Rule {
	var rules []Rule
	seen := map[model.Origin]bool{}
	// A rule's own route follows the exact ones that are derived from it.
	for _, route := range slices.Backward(host.Routes) {
		if !Written(&route) || seen[route.Origin] {
			continue
		}
		seen[route.Origin] = true
		route.Closed = cmp.Or(host.Closed, route.Closed)
		rules = append(rules, Rule{host.Name, len(host.TLS.Names) > 0, route})
	}
	return rules
}

// Written reports whether clients can reach a route that somebody wrote. The
// root that a host gets for its unmatched paths names a field, but no Service.
func Written(route *model.Route) bool {
	origin := route.Origin
	spare := origin.Service == "" && origin.Path == "/" && !strings.Contains(origin.Field, "paths[")
	return origin.Field != "" && !spare && !route.Internal && route.Match.Path.Type != model.PathNamed
}

// HostName returns a host's name as people write it.
func HostName(name string) string {
	if name == model.CatchAll {
		return "*"
	}
	return name
}

// Matching says in a word how a path is compared.
func Matching(match model.PathMatch) string {
	switch match.Type {
	case model.PathSegments:
		return "prefix"
	case model.PathPrefix:
		return "starts with"
	case model.PathPattern:
		return "regex"
	default:
		return strings.ToLower(string(match.Type))
	}
}

// Service returns the Service and port that a route names, if it names one.
func Service(origin model.Origin) string {
	if origin.Service == "" {
		return ""
	}
	return origin.Service + ":" + origin.ServicePort
}

// Upstream returns the name that logs and metrics have for a Service's port.
func Upstream(namespace, service, port string) string { return namespace + "-" + service + "-" + port }

// Object returns the object that a route comes from, if it comes from one.
func Object(origin model.Origin) finding.Object {
	return finding.Object{Kind: origin.Kind, Namespace: origin.Namespace, Name: origin.Name}
}

// ExampleHost returns a name that the rule's host takes.
func (r Rule) ExampleHost() string {
	if r.Host == model.CatchAll {
		return "any.invalid"
	}
	return strings.Replace(r.Host, "*", "any", 1)
}

// ExamplePath returns an escaped path that the rule takes, as far as one can be told from a pattern.
func (r Rule) ExamplePath() string {
	path := r.Match.Path.Value
	if r.Match.Path.Type == model.PathPattern {
		path = exampleOf(path)
	}
	return (&url.URL{Path: "/" + strings.TrimPrefix(path, "/")}).EscapedPath()
}
