package nginx

import (
	"maps"
	"slices"
	"strings"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/snippet"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var nginxText = value.Refine(value.Raw, "[nginx directives](snippets.md)", "", func(text string) (*snippet.Source, error) { return snippet.Parse(text), nil })

type snippetOption = option[*snippet.Source]

var (
	configurationSnippet = &snippetOption{
		name: "configuration-snippet", in: annotation, kind: nginxText, risk: critical, onError: closeRoutes,
		doc: "Directives for each path of the Ingress.",
	}
	serverSnippet = &snippetOption{
		name: "server-snippet", in: annotation, kind: nginxText, risk: critical, scope: perHost, onError: closeRoutes,
		doc: "Directives for the whole host, from its oldest Ingress that has any. Its locations get none of the annotations' protection.",
	}
	authSnippet = &snippetOption{
		name: "auth-snippet", in: annotation, kind: nginxText, risk: critical, onError: closeRoutes,
		doc: "Directives for the call of `auth-url`, such as more headers, or a `return 200` that admits a request without it.",
	}
	streamSnippet = &snippetOption{
		name: "stream-snippet", in: annotation, kind: nginxText, risk: critical, scope: perProxy, onError: closeRoutes,
		doc: "Servers that relay new TCP or UDP ports.",
	}

	mainSnippet = &snippetOption{
		name: "main-snippet", in: configMap, kind: nginxText,
		doc: "Directives for nginx's processes. Each is skipped with a note, or reported as unknown.",
	}
	httpSnippet = &snippetOption{
		name: "http-snippet", in: configMap, kind: nginxText, onError: closeRoutes,
		doc: "Directives above all hosts: tables, zones of limits and caches, log formats and more servers.",
	}
	globalServerSnippet = &snippetOption{
		name: "server-snippet", in: configMap, kind: nginxText, onError: closeRoutes,
		doc: "Directives for every host, after those of its annotation.",
	}
	locationSnippet = &snippetOption{
		name: "location-snippet", in: configMap, kind: nginxText, onError: closeRoutes,
		doc: "Directives for every path, after its `configuration-snippet`.",
	}
	globalAuthSnippet = &snippetOption{
		name: "global-auth-snippet", in: configMap, kind: nginxText, onError: closeRoutes,
		doc: "Directives for the call of `global-auth-url`.",
	}
	globalStreamSnippet = &snippetOption{
		name: "stream-snippet", in: configMap, kind: nginxText,
		doc: "Servers that relay new TCP or UDP ports. An `allow` or `deny` outside them guards every TCP and UDP service.",
	}
)

var snippetFeature = feature{
	title:    "Snippets",
	protects: true,
	options: []declaration{
		configurationSnippet, serverSnippet, authSnippet, streamSnippet,
		mainSnippet, httpSnippet, globalServerSnippet, locationSnippet, globalAuthSnippet, globalStreamSnippet,
	},
	settings: readGlobalSnippets,
	ingress:  readOwnSnippets,
	host:     applyServerSnippets,
	route:    applyLocationSnippets,
}

// snippets is the note of the ConfigMap, or of an Ingress, that has any. Those that it lacks are nil.
type snippets struct {
	http, server, location, auth, stream *snippet.Snippet
}

func snippetsOf(n notes) snippets {
	found, _ := recall[snippets](n)
	return found
}

// snippetCompiler compiles the snippets of one object.
type snippetCompiler struct {
	holder
	env snippet.Env
}

func newSnippetCompiler(h holder, author filter.Author) *snippetCompiler {
	return &snippetCompiler{holder: h, env: snippet.Env{Author: author, GeoIP: useGeoIP.get(h), LogDestination: snippetLogDestination}}
}

// compile hands each finding to take.
func (c *snippetCompiler) compile(o *snippetOption, in snippet.Context, take func(snippet.Problem)) *snippet.Snippet {
	source, written := o.lookup(c)
	if !written {
		return nil
	}
	env, at := c.env, o.on(c)
	env.Object, env.Field = at.object, at.field
	compiled := source.Compile(in, env)
	for _, problem := range compiled.Problems {
		take(problem)
	}
	return compiled
}

// learn records the variables that some snippets set.
func (v *variables) learn(h holder, options ...*snippetOption) {
	for _, o := range options {
		if source, written := o.lookup(h); written {
			v.defined = append(v.defined, source.Variables()...)
		}
	}
}

func findVariable(name string, among ...[]string) (string, bool) {
	for _, known := range slices.Concat(among...) {
		if strings.EqualFold(known, name) {
			return known, true
		}
	}
	return "", false
}

func readGlobalSnippets(s *settings) {
	s.learn(s, globalServerSnippet, locationSnippet, globalAuthSnippet)
	c := newSnippetCompiler(s, filter.Operator)
	c.env.Variable = func(name string) (string, bool) { return findVariable(name, s.defined) }
	take := func(p snippet.Problem) {
		switch {
		case p.Severity != finding.Invalid:
			s.report(p.Finding)
		case p.Exposes:
			s.close(p.Finding)
		case p.Contained:
			s.reportLoss(p.Finding, finding.Closed, "its block serves nothing")
		default:
			s.report(because(p.Finding, "it is left out"))
		}
	}

	var all snippets
	c.compile(mainSnippet, snippet.Main, func(p snippet.Problem) { p.Exposes = false; take(p) })
	all.http = c.compile(httpSnippet, snippet.HTTP, take)
	s.defined, c.env.HTTP = append(s.defined, all.http.Variables()...), all.http
	all.server = c.compile(globalServerSnippet, snippet.Server, take)
	all.location = c.compile(locationSnippet, snippet.Location, take)
	all.auth = c.compile(globalAuthSnippet, snippet.Auth, func(p snippet.Problem) { reportClosing(s.step, p, "the paths that it guards answer 503") })
	if _, asked := globalAuth.url.lookup(s); all.auth != nil && !asked {
		s.report(globalAuthSnippet.on(s).warning("it has no effect without "+globalAuth.url.name, "set that, or remove this"))
	}
	readGlobalStreams(s, c, &all)
	if all == (snippets{}) {
		return
	}
	remember(&s.notes, all)
	if tables := all.http.Tables(); len(tables.Definitions) > 0 {
		s.filters.add(tables)
	}
	for _, backend := range all.http.Backends() {
		s.c.Publish(backend)
	}
	translate.Keep(s.c, snippetPorts{})
}

func readGlobalStreams(s *settings, c *snippetCompiler, all *snippets) {
	exposed := false
	all.stream = c.compile(globalStreamSnippet, snippet.Stream, func(p snippet.Problem) {
		if exposed = exposed || p.Exposes; p.Exposes {
			reportClosing(s.step, p, "every TCP and UDP service refuses its clients")
		} else {
			reportClosing(s.step, p, "it is left out, with any server that it is in")
		}
	})
	rules := all.stream.SessionRules()
	if exposed {
		rules = []access.AddressRule{{}}
	}
	if len(rules) > 0 {
		s.streamFilters.add(access.Config{Addresses: rules})
	}
}

func reportClosing(s step, p snippet.Problem, consequence string) {
	if p.Severity == finding.Invalid {
		s.reportLoss(p.Finding, finding.Closed, consequence)
	} else {
		s.report(p.Finding)
	}
}

func readOwnSnippets(in *ingress) {
	options := []*snippetOption{serverSnippet, configurationSnippet, authSnippet, streamSnippet}
	if !slices.ContainsFunc(options, func(o *snippetOption) bool { return o.annotates(in) }) {
		return
	}
	in.learn(in, options...)
	c := newSnippetCompiler(in, filter.Tenant)
	c.env.HTTP, c.env.SecretFiles, c.env.Variable = snippetsOf(in.config.notes).http, secretFiles(in), in.sharedVariable()
	c.env.AllowLocal = in.flags().AllowLocalTargets
	take := func(p snippet.Problem) {
		if p.Severity == finding.Invalid {
			in.close(p.Finding)
		} else {
			in.report(p.Finding)
		}
	}
	own := snippets{
		server:   c.compile(serverSnippet, snippet.Server, take),
		location: c.compile(configurationSnippet, snippet.Location, take),
		stream:   c.compile(streamSnippet, snippet.Stream, take),
	}
	if ownAuth.url.annotates(in) {
		own.auth = c.compile(authSnippet, snippet.Auth, take)
	} else {
		needs(in, ownAuth.url, authSnippet)
	}
	if enableCORS.get(in) && own.location.EditsHeader("Access-Control-Allow-Origin") {
		in.report(configurationSnippet.on(in).warning(
			"for the origins that "+enableCORS.name+" allows, its Access-Control-Allow-Origin replaces this one", "list the origins in "+corsOrigins.name))
	}
	remember(&in.notes, own)
	if own.stream != nil {
		translate.Keep(in.c, snippetPorts{})
	}
}

// sharedVariable finds what other texts set. It reads the neighbours on the
// Ingress's hosts only once a name is found nowhere else.
func (in *ingress) sharedVariable() func(string) (string, bool) {
	neighbours := sync.OnceValue(in.neighboursVariables)
	return func(name string) (string, bool) {
		in.capturesGroup(name)
		if known, found := findVariable(name, in.defined, in.config.defined); found {
			return known, true
		}
		return findVariable(name, neighbours())
	}
}

// neighboursVariables reads the objects, and not their units, which could in turn be waiting for this one.
func (in *ingress) neighboursVariables() []string {
	keys := map[translate.Key]bool{}
	for _, name := range in.hosts() {
		for _, key := range in.c.Lookup(byHost, translate.Term{Name: name}) {
			keys[key] = true
		}
	}
	var names []string
	for _, key := range slices.SortedFunc(maps.Keys(keys), translate.Key.Compare) {
		object, err := translate.Get[*networkingv1.Ingress](in.c, key)
		if err != nil || !isOurs(in.c, object) {
			continue
		}
		for _, o := range []*snippetOption{serverSnippet, configurationSnippet} {
			names = append(names, snippet.Parse(object.Annotations[in.flags().AnnotationsPrefix+"/"+o.name]).Variables()...)
		}
	}
	return names
}

// secretFiles lets a snippet name the Ingress's proxy-ssl-secret by the files that ingress-nginx writes it to.
func secretFiles(in *ingress) map[string]string {
	loaded, found := recall[backendTLS](in.notes)
	if !found {
		return nil
	}
	const folder = "/etc/ingress-controller/ssl/"
	name := proxySSLSecret.get(in)
	file := name.Namespace + "-" + name.Name + ".pem"
	return map[string]string{folder + file: loaded.Secret, folder + "ca-" + file: loaded.Secret}
}

func snippetLogDestination(path string, parameters []string) (accesslog.Destination, error) {
	to, err := logDestination.Parse(path)
	if err != nil {
		return to, err
	}
	batching, err := logParameters.Parse(strings.Join(parameters, " "))
	to.BatchBytes, to.Delay, to.GzipLevel = batching.bytes, batching.delay, batching.gzipLevel
	return to, err
}
