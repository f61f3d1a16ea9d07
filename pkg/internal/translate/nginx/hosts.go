package nginx

import (
	"fmt"
	"slices"
	"strings"

	tables "lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/filter/wwwredirect"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

type aliases struct {
	names    []string
	patterns []model.Pattern
}

var aliasesType = value.Refine(value.List(value.Text), "list of host names", "host names between commas", func(list []string) (aliases, error) {
	var parsed aliases
	for _, alias := range list {
		if source, isPattern := strings.CutPrefix(alias, "~"); isPattern {
			p, err := value.Compiles(model.Pattern{Source: source, IgnoreCase: true})
			if err != nil {
				return aliases{}, err
			}
			parsed.patterns = append(parsed.patterns, p)
			continue
		}
		core, wildcard := strings.CutPrefix(alias, "*.")
		if !wildcard {
			core = strings.TrimSuffix(alias, ".*")
		}
		if _, stray := strayCharacter(core, "-._"); stray || strings.Trim(core, ".") == "" {
			return aliases{}, value.Not(alias, "a host name")
		}
		// A leading dot is nginx's short form for a name and all below it.
		if name, short := strings.CutPrefix(strings.ToLower(alias), "."); short {
			parsed.names = append(parsed.names, name, "*."+name)
		} else {
			parsed.names = append(parsed.names, name)
		}
	}
	parsed.names = sortedSet(parsed.names)
	return parsed, nil
})

var (
	serverAlias = &option[aliases]{
		name: "server-alias", in: annotation, kind: aliasesType, risk: high, scope: perHost, onError: refuseIngress, chars: regexChars + ", ",
		doc: "More names for each host of the Ingress: plain, `*.example.com` to any depth, or `~regex`. A name that has a rule of its own is skipped.",
	}
	fromToWWW = &option[bool]{
		name: "from-to-www-redirect", in: annotation, kind: value.Bool, fallback: "false", scope: perHost, onError: refuseIngress,
		doc: "Redirects the same name with `www.` added or removed to this host, unless a rule has that name.",
	}
	sslPassthrough = &option[bool]{
		name: "ssl-passthrough", in: annotation, kind: value.Bool, fallback: "false", scope: perHost, onError: refuseIngress,
		doc: "Relays the host's TLS connections, unopened, to the Service behind its path `/`. No HTTP rule applies to them. Needs `--enable-ssl-passthrough`.",
	}
)

var hostsFeature = feature{
	title:   "Host names",
	options: []declaration{serverAlias, fromToWWW, sslPassthrough},
	host: func(h *host) {
		addAliases(h)
		nameWildcardLabel(h)
		redirectTwin(h)
		passThrough(h)
	},
}

func addAliases(h *host) {
	in := firstToSet(h, serverAlias)
	if in == nil {
		return
	}
	h.out.PatternAliases = serverAlias.get(in).patterns
	for _, name := range serverAlias.get(in).names {
		switch owner := reservedBy(h.c, name); {
		case name == h.name:
		case owner.excludes(in):
			h.reportIntruder(serverAlias.on(in), name, owner)
		case translate.Read(h.c, hasRules(name)):
			h.report(serverAlias.on(in).warning(name+" has a rule of its own, so it is no alias of "+h.String(), "remove it from the list"))
		default:
			h.out.Aliases = append(h.out.Aliases, name)
			if h.certifies(name) {
				h.out.TLS.Names = append(h.out.TLS.Names, name)
			}
		}
	}
}

// wildcardLabel is the group that ingress-nginx puts in the place of a rule's star.
const wildcardLabel = "subdomain"

func isWildcard(host string) bool { return strings.HasPrefix(host, "*.") }

func nameWildcardLabel(h *host) {
	if isWildcard(h.name) && slices.ContainsFunc(h.ingresses, func(in *ingress) bool { return in.defines(wildcardLabel) }) {
		h.filters.add(tables.Config{Definitions: []tables.Definition{{Name: wildcardLabel, Subject: model.Template{{Variable: "host"}}, FirstLabel: true}}})
	}
}

func wwwTwin(host string) string {
	if bare, found := strings.CutPrefix(host, "www."); found {
		return bare
	}
	return "www." + host
}

// redirectTwin publishes a second host, which has the twin name as an alias since a rule for that name may come at any time.
func redirectTwin(h *host) {
	i := slices.IndexFunc(h.ingresses, func(in *ingress) bool { return fromToWWW.get(in) && redirectsWork(in) })
	if i < 0 {
		return
	}
	at, twin := fromToWWW.on(h.ingresses[i]), wwwTwin(h.name)
	switch {
	case h.catchAll() || isWildcard(h.name):
		h.report(at.warning("it has no effect on "+h.String()+", which is not one name", "name the host in full"))
		return
	case translate.Read(h.c, hasRules(twin)):
		h.report(at.note(twin + " has a rule of its own, so it is not redirected"))
		return
	}
	out := &model.Host{
		HostSet: hostSet, Name: "twin of " + h.name, Aliases: []string{twin},
		Filters: filters{wwwredirect.Config{Status: redirectCode.get(h), Host: h.name}}.encode(),
	}
	if h.certifies(twin) {
		out.TLS = model.HostTLS{Names: []string{twin}, Certificate: h.out.TLS.Certificate}
	}
	h.c.Publish(out)
}

func passThrough(h *host) {
	i := slices.IndexFunc(h.ingresses, func(in *ingress) bool { return sslPassthrough.get(in) })
	if i < 0 {
		return
	}
	at := sslPassthrough.on(h.ingresses[i])
	root := slices.IndexFunc(h.routes, func(r *route) bool { return r.path.text == "/" && r.path.service.name != "" && !r.ingress.refused })
	switch {
	case !h.flags().EnableSSLPassthrough:
		h.report(at.warning("it has no effect without --enable-ssl-passthrough", "start the controller with that flag"))
	case h.catchAll() || isWildcard(h.name):
		h.report(at.warning("it has no effect on "+h.String()+", since only exact server names are relayed", "name the host in full"))
	case root < 0:
		h.report(at.warning(fmt.Sprintf("it has no effect, since no Service is behind the path / of %s", h), "add a rule for /"))
	case policy.For(h.c, "", policy.Target{Key: h.routes[root].ingress.key}) != nil:
		h.report(at.warning("it has no effect while a RoutePolicy targets the Ingress, since TLS connections would bypass that", "remove one of the two"))
	default:
		h.out.Stream = &model.Stream{
			Backends: []model.RouteBackend{{Name: h.useBackend(backendUnit{service: h.routes[root].path.service, purpose: forPassthrough})}},
			Origin:   h.routes[root].out.Origin, Retry: retryCauses.parsedValue, ExactName: true,
		}
		h.reportReach(at, h.ingresses, "TLS connections to "+h.name+" bypass every rule, address list and password", "give that Ingress a host of its own")
		if in := h.routes[root].ingress; in.protected() {
			h.report(at.warning("TLS connections to "+h.name+" bypass the protections of "+in.key.String(), "protect the backend itself"))
		}
	}
}

// protected reports whether the Ingress has an annotation of a feature that keeps requests out.
func (in *ingress) protected() bool {
	for name := range in.annotations.written {
		if in.config.catalog.annotations[name].feature.protects {
			return true
		}
	}
	return false
}
