package nginx

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/accel"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/filter/hideheaders"
	"lintel.dev/lintel/pkg/internal/filter/redirect"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/waf"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/snippet"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// nginxBodyLimit is that of a location for which nobody set one.
const nginxBodyLimit = 1 << 20

// applyServerSnippets gives a *snippet.Site to a host that any snippet reaches.
func applyServerSnippets(h *host) {
	global := snippetsOf(h.config.notes)
	server, paths := []*snippet.Snippet{h.ownServerSnippet(), global.server}, []*snippet.Snippet{global.location}
	used := global != snippets{}
	for _, in := range h.ingresses {
		own := snippetsOf(in.notes)
		used, paths = used || own != snippets{}, append(paths, own.location)
	}
	if used {
		h.snippets = h.newSite(server, paths)
		h.applySite(h.snippets)
	}
}

// ownServerSnippet returns the annotation that counts. The Ingress of an invalid
// one is closed already; its neighbours keep the rest, unless a guard is lost.
func (h *host) ownServerSnippet() *snippet.Snippet {
	for _, in := range h.refused {
		if serverSnippet.annotates(in) {
			h.reportReach(serverSnippet.on(in), h.ingresses, "a server-snippet is not applied to "+h.String()+" while its Ingress is refused", "correct that Ingress")
		}
	}
	owner := firstToSet(h, serverSnippet)
	if owner == nil {
		return nil
	}
	chosen := snippetsOf(owner.notes).server
	if i := slices.IndexFunc(chosen.Problems, func(p snippet.Problem) bool { return p.Exposes }); i >= 0 {
		at := serverSnippet.on(owner).atLine(chosen.Problems[i].Line)
		h.out.Closed = owner.closed
		for _, in := range h.ingresses {
			if in != owner {
				h.close(at.invalid("this line may be meant to keep requests from "+in.key.String()+" too", "correct it"))
				h.close(in.at(in.hostField(h.name)).unresolved("a guard in the server-snippet of "+owner.key.String()+" is invalid", "correct that snippet"))
			}
		}
	}
	return chosen
}

func (h *host) newSite(server, paths []*snippet.Snippet) *snippet.Site {
	return &snippet.Site{
		Host: &h.out, HTTP: snippetsOf(h.config.notes).http, Server: server, Paths: paths, Defaults: snippetDefaults(h.config),
		Bare: h.bareFilters, Service: h.labelledBackend,
		Order: func(nested []snippet.Route) []model.Route {
			inner := &host{step: h.step}
			inner.addLocations(nested)
			return copies(inner.orderRoutes())
		},
		Report: func(f finding.Finding) string {
			if f.Severity == finding.Invalid {
				return h.reportLoss(f, finding.Closed, "the routes concerned answer 503")
			}
			h.report(f)
			return ""
		},
	}
}

func (h *host) applySite(site *snippet.Site) {
	h.filters = site.AmendHost(h.filters)
	locations := site.Locations()
	// A broken global protection closes what snippets add, as it does the rules.
	for _, closure := range h.config.closures {
		for i := 0; i < len(locations) && closure.overriddenBy == ""; i++ {
			locations[i] = snippet.Route{Out: model.Route{Match: locations[i].Out.Match, Origin: locations[i].Out.Origin, Closed: closure.reason}}
		}
	}
	for _, location := range locations {
		h.reportShadowing(location.Out)
	}
	h.addLocations(locations)
}

func (h *host) addLocations(locations []snippet.Route) {
	for _, l := range locations {
		l.Out.Filters = filters(l.Filters).encode()
		h.added = append(h.added, addedRoute{Route: l.Out, beatsPatterns: l.BeatsPatterns})
	}
	for _, l := range locations {
		path := l.Out.Match.Path.Value
		if bare := strings.TrimSuffix(path, "/"); l.Slashed && !l.Out.Internal && !h.hasPath(bare) {
			slash := filters{redirect.Config{
				Status: http.StatusMovedPermanently, Location: model.Literal(string(exchange.AppendEscapedPath(nil, []byte(path)))),
				KeepQuery: true, Relative: l.Reply.Relative, WithPort: l.Reply.WithPort,
			}}
			h.added = append(h.added, addedRoute{Route: withPath(model.Route{Origin: l.Out.Origin, Filters: slash.encode()}, model.PathExact, bare)})
		}
	}
}

func (h *host) hasPath(path string) bool {
	return path == "" ||
		slices.ContainsFunc(h.added, func(r addedRoute) bool { return r.Match.Path.Value == path }) ||
		slices.ContainsFunc(h.routes, func(r *route) bool { return r.path.text == path })
}

// reportShadowing tells both sides of a location that has the very path of a rule.
func (h *host) reportShadowing(location model.Route) {
	match, origin := location.Match.Path, location.Origin
	for _, r := range h.routes {
		same := match.Type == model.PathExact && match.Value == r.path.text ||
			match.Type == model.PathPrefix && !r.path.exact() && match.Value == strings.TrimSuffix(r.path.text, "/")+"/"
		if !same || h.regex || r.ingress.builtin() {
			continue
		}
		owner := finding.Object{Kind: origin.Kind, Namespace: origin.Namespace, Name: origin.Name}
		at, path := place{object: owner, field: finding.Field(origin.Field)}, value.Quote(match.Value)
		const fix = "change the path of one, or use a configuration-snippet"
		h.report(at.differing().warning(fmt.Sprintf("its location takes %s from %s, where ingress-nginx fails to reload", path, r.ingress.key), fix))
		if owner != r.ingress.key {
			h.report(r.ingress.at(r.path.field).differing().warning(fmt.Sprintf("a location in a snippet of %s takes %s, without these annotations", owner, path), fix))
		}
	}
}

// bareFilters are those that nginx's http level gives a location.
func (h *host) bareFilters() []model.FilterConfig {
	bare := filters{bodylimit.Config{MaxBytes: nginxBodyLimit}, accel.Config{}}
	if names := hideHeaders.get(h); len(names) > 0 {
		bare.add(hideheaders.Config{Names: names})
	}
	if rules := listRules(blockedNetworks.get(h), nil); len(rules) > 0 {
		bare.add(access.Config{Addresses: rules})
	}
	if rules, on := recall[waf.Config](h.config.notes); on {
		bare.add(rules)
	}
	stand := &route{step: h.step, host: &h.hostView, ingress: builtinIngress(h.config), filters: bare}
	addCustomErrors(stand)
	return stand.filters
}

// labelledBackend resolves NAMESPACE-SERVICE-PORT, which only the host's rules can split for certain.
func (h *host) labelledBackend(user finding.Object, label string) (string, bool) {
	for _, r := range h.routes {
		if service := r.path.service; service.label() == label && (service.namespace == user.Namespace || user == h.config.keys.object) {
			return h.useBackend(backendUnit{service: service}), true
		}
	}
	rest, own := strings.CutPrefix(label, user.Namespace+"-")
	for cut := len(rest); own && cut > 0; {
		if cut = strings.LastIndexByte(rest[:cut], '-'); cut > 0 {
			service := servicePort{namespace: user.Namespace, name: rest[:cut], port: rest[cut+1:]}
			if _, err := findTarget(h.c, service, corev1.ProtocolTCP); err == nil {
				return h.useBackend(backendUnit{service: service}), true
			}
		}
	}
	return "", false
}

func snippetDefaults(cfg *config) *snippet.Defaults {
	headers, _ := recall[globalResponseEdits](cfg.notes)
	defaults := &snippet.Defaults{
		Reply:  script.Reply{DefaultType: defaultType.get(cfg), Relative: relativeRedirects.get(cfg)},
		Client: cfg.out.Client, Trust: cfg.out.Trust,
		Headers: headers, Hidden: hideHeaders.get(cfg), ServerTokens: serverTokens.get(cfg),
		Blocked: listRules(blockedNetworks.get(cfg), nil),
		Gzip:    *gzipCoding(cfg), GzipOn: useGzip.get(cfg), Brotli: *brotliCoding(cfg), BrotliOn: enableBrotli.get(cfg),
		Log:        accesslog.Log{Format: logFormatUpstream.get(cfg), Escape: requestLogEscape(cfg)},
		RateStatus: limitRequestStatus.get(cfg), ConnectionStatus: limitConnectionStatus.get(cfg),
	}
	if logs, _ := recall[globalLogs](cfg.notes); len(logs) > 0 {
		defaults.Log, defaults.LogOn = logs[0], true
	}
	return defaults
}

func applyLocationSnippets(r *route) {
	site := r.host.snippets
	if site == nil {
		return
	}
	own, global := snippetsOf(r.ingress.notes), snippetsOf(r.config.notes)
	guard, _ := filterOf[access.Config](r.filters)
	path := &snippet.Path{
		Location: []*snippet.Snippet{own.location, global.location}, Auth: own.auth,
		Reply:         r.reply(),
		OwnAddresses:  !slices.Equal(guard.Addresses, site.Defaults.Blocked),
		RewritesToURL: !redirectsWork(r.ingress) || !temporalRedirect.annotates(r.ingress) && !permanentRedirect.annotates(r.ingress),
		OwnSatisfy:    satisfy.annotates(r.ingress),
		OwnConnection: connectionHeader.annotates(r.ingress),
	}
	if guard.External != nil && r.usesGlobalAuth() {
		if path.Auth = global.auth; !global.auth.Valid() {
			r.close(r.ingress.at("").unresolved("the ConfigMap's "+globalAuthSnippet.name+" is invalid", "correct the controller's ConfigMap"))
			return
		}
	}
	amended := snippet.Route{Out: r.out, Filters: r.filters}
	site.AmendRoute(&amended, path)
	r.out, r.filters = amended.Out, amended.Filters
	remember(&r.notes, amended.Reply)
}
