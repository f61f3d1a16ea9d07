package routes

import (
	"cmp"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Written reports whether clients can reach a route that somebody wrote. The
// root that a host gets for its unmatched paths names a field, but no Service.
func Written(route *model.Route) bool {
	origin := route.Origin
	spare := origin.Service == "" && origin.Path == "/" && !strings.Contains(origin.Field, "paths[") && !strings.Contains(origin.Field, "matches[")
	return origin.Field != "" && !spare && !route.Internal && route.Match.Path.Type != model.PathNamed
}

// HostName returns a host's name as people write it. The model puts "any" before a wildcard of any depth.
func HostName(name string) string {
	if name == model.CatchAll {
		return "*"
	}
	return strings.TrimPrefix(name, "any ")
}

// Path returns a route's path as it was written, if the model knows that.
func Path(route *model.Route) string { return cmp.Or(route.Origin.Path, route.Match.Path.Value) }

// Matching says how the path is compared, and what else a request needs.
func Matching(match model.Match) string {
	how := map[model.PathType]string{model.PathExact: "exact", model.PathSegments: "prefix", model.PathPrefix: "starts with", model.PathPattern: "regex"}
	return strings.Join(append([]string{how[match.Path.Type]}, Conditions(match)...), ", ")
}

// Conditions lists the method, the headers and the query parameters that a match asks for.
func Conditions(match model.Match) []string {
	var conditions []string
	if match.Method != "" {
		conditions = append(conditions, match.Method)
	}
	for _, header := range match.Headers {
		conditions = append(conditions, header.Name+": "+header.Value)
	}
	for _, parameter := range match.Query {
		conditions = append(conditions, "?"+parameter.Name+"="+parameter.Value)
	}
	return conditions
}

// Service returns the first Service and port that a route names, if it names any.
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
