package explain

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/translate"
)

// writtenPath is a path of an Ingress.
type writtenPath struct {
	Rule
	ingress  *networkingv1.Ingress
	upstream string
}

// addUnrouted adds the paths that are written for the request's host and never
// reached the router: canaries, those of another class, and those lost to an older Ingress.
func (c *Choice) addUnrouted(t *installation.Translation, routing dataplane.Routing, upstream string) {
	for path := range pathsOn(t.Installation.Source, routing.Host) {
		routed := slices.ContainsFunc(routing.Candidates, func(candidate dataplane.Candidate) bool {
			return routes.Object(candidate.Route.Origin) == path.Object && finding.Field(candidate.Route.Origin.Field) == path.Field
		})
		twin := c.Winner != nil && c.Winner.Path == path.Path
		if routed || !twin && !strings.HasPrefix(routing.Path, path.Path) {
			continue
		}
		path.Place = t.Installation.Locate(finding.Finding{Object: path.Object, Field: path.Field}).Place
		path.closeness = len(path.Path) + len(routing.Path)
		annotation := func(name string) string { return path.ingress.Annotations[t.Options.AnnotationsPrefix+"/"+name] }
		canary, _ := strconv.ParseBool(annotation("canary"))
		var chance string
		if weight, _ := strconv.Atoi(annotation("canary-weight")); weight > 0 {
			chance = "; unless a header or cookie decides, its weight of " + strconv.Itoa(weight) + " is drawn anew for each request"
		}
		switch _, ours := t.Serving(path.Object); {
		case !ours:
			path.Why = "its Ingress is of another class, or outside the watched namespaces"
		case canary && path.upstream == upstream && c.Winner != nil && c.Winner.Service != path.Service:
			path.Why, c.Canary = "is a canary of the winner, whose settings still apply"+chance, &path.Rule
			continue
		case canary && twin:
			path.Why = "is a canary of the winner, and does not get this request" + chance
		case canary:
			continue
		default:
			path.Why = whyLost(t.Findings(path.Object), path.Field)
		}
		c.Losers = append(c.Losers, path.Rule)
	}
}

func whyLost(findings []finding.Finding, field finding.Field) string {
	for _, f := range findings {
		if f.Effect == finding.Refused || strings.HasPrefix(string(f.Field), string(field)) {
			return f.Message
		}
	}
	return "is not served; lintel check has its Ingress's findings"
}

func pathsOn(source translate.Source, host string) iter.Seq[writtenPath] {
	return func(yield func(writtenPath) bool) {
		for _, key := range slices.SortedFunc(slices.Values(source.Keys(translate.Ingress)), translate.Key.Compare) {
			object, _ := source.Get(key) // Keys lists only what exists.
			ingress := object.(*networkingv1.Ingress)
			for i, rule := range ingress.Spec.Rules {
				if rule.HTTP == nil || cmp.Or(rule.Host, model.CatchAll) != host {
					continue
				}
				for j, path := range rule.HTTP.Paths {
					field := finding.Field("spec.rules").Index(i).Child("http.paths").Index(j)
					if !yield(newWrittenPath(key, ingress, field, path)) {
						return
					}
				}
			}
		}
	}
}

func newWrittenPath(key translate.Key, ingress *networkingv1.Ingress, field finding.Field, path networkingv1.HTTPIngressPath) writtenPath {
	written := writtenPath{Rule: Rule{Path: cmp.Or(path.Path, "/"), Object: key, Field: field}, ingress: ingress}
	if service := path.Backend.Service; service != nil {
		port := cmp.Or(service.Port.Name, strconv.Itoa(int(service.Port.Number)))
		written.Service, written.upstream = service.Name+":"+port, routes.Upstream(key.Namespace, service.Name, port)
	}
	return written
}
