// Package routes lists the rules of a model as their authors know them.
package routes

import (
	"cmp"
	"iter"
	"net/url"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Rule is one match of one object on one host, or one stream.
type Rule struct {
	// Key is that of the host, or of a TCP or UDP listener.
	Key model.Key
	// Host is as people write it, and "*" for any.
	Host string
	// Protocol is HTTPS where the host has a certificate. Port is 0 for the usual port of HTTP or HTTPS.
	Protocol model.ListenerProtocol
	Port     uint16
	model.Route
}

// Lister lists the rules of one delta after another. The zero value is ready for a whole model.
type Lister struct {
	// listeners are keyed by group and host set.
	listeners map[model.Key]*model.Listener
}

// Rules returns those of some entries, by host and path.
func (l *Lister) Rules(entries []model.Entry) []Rule {
	if l.listeners == nil {
		l.listeners = map[model.Key]*model.Listener{}
	}
	var rules []Rule
	for listener := range Resources[*model.Listener](entries, model.KindListener) {
		l.listeners[model.Key{Group: listener.Group, HostSet: listener.HostSet}] = listener
		if stream := listener.Stream; stream != nil {
			rules = append(rules, Rule{listener.Key(), "*", listener.Protocol, listener.Port, model.Route{Origin: stream.Origin}})
		}
	}
	for host := range Resources[*model.Host](entries, model.KindHost) {
		rules = append(rules, l.rulesOf(host)...)
	}
	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port), a.Key.Compare(b.Key), cmp.Compare(Path(&a.Route), Path(&b.Route)))
	})
	return rules
}

// rulesOf leaves out the routes that nobody wrote, such as a health path or a redirect that adds a slash.
func (l *Lister) rulesOf(host *model.Host) []Rule {
	rule := Rule{Key: host.Key(), Host: HostName(host.Name), Protocol: model.ListenHTTP}
	if len(host.TLS.Names)+len(host.TLS.Certificates) > 0 {
		rule.Protocol = model.ListenHTTPS
	}
	listener := l.listeners[model.Key{Group: host.Group, HostSet: host.HostSet}]
	on := func(route model.Route) Rule {
		placed := rule
		placed.Route = route
		if listener != nil && route.Origin.Kind != translate.Ingress && listener.Port != 80 && listener.Port != 443 {
			placed.Port = listener.Port
		}
		return placed
	}
	if host.Stream != nil {
		rule.Protocol = model.ListenTLS
		return []Rule{on(model.Route{Origin: host.Stream.Origin})}
	}
	var rules []Rule
	seen := map[model.Origin]bool{}
	// A rule's own route follows the exact ones that are derived from it.
	for _, route := range slices.Backward(host.Routes) {
		if Written(&route) && !seen[route.Origin] {
			seen[route.Origin] = true
			route.Closed = cmp.Or(host.Closed, route.Closed)
			rules = append(rules, on(route))
		}
	}
	return rules
}

// IsHTTP reports whether the rule takes requests, and not whole connections.
func (r Rule) IsHTTP() bool { return r.Protocol == model.ListenHTTP || r.Protocol == model.ListenHTTPS }

// ExampleHost returns a name that the rule's host takes.
func (r Rule) ExampleHost() string {
	if r.Host == "*" {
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

// Resources yields the entries of one kind, decoded.
func Resources[R model.Resource](entries []model.Entry, kind model.Kind) iter.Seq[R] {
	return func(yield func(R) bool) {
		for _, entry := range entries {
			if entry.Key.Kind != kind {
				continue
			}
			// The translator in this process has just encoded it.
			if resource, err := entry.Decode(); err == nil && !yield(resource.(R)) {
				return
			}
		}
	}
}
