package snippet

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/filter/waf"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const invalidReferer = "invalid_referer"

// exception is a limit_except: the methods that are spared, and the rules for all others.
type exception struct {
	methods []string
	rules   []access.AddressRule
}

var (
	addressRules = new(list[access.AddressRule])
	exceptions   = new(list[exception])
	referers     = new(list[string])
)

const addressed = anyLevel | limitExcept | Stream | streamServer

var accessSection = section{
	title: "Who may ask",
	directives: []directive{
		{
			syntax: "allow NETWORK|all", in: addressed, read: readAddress(true),
			doc: "The first `allow` or `deny` that fits the client decides. Any at one level, or an address annotation, hides all further out.",
		},
		{syntax: "deny NETWORK|all", in: addressed, read: readAddress(false), doc: "Refuses with 403."},
		{
			syntax: "satisfy all|any", in: anyLevel, read: readSatisfy,
			doc: "Whether every guard must admit a request, or one is enough. A server's does not loosen the guards that another namespace's annotations set.",
		},
		{
			syntax: "limit_except METHOD ... {}", in: Location, read: readException,
			doc: "Holds the other methods to the `allow` and `deny` in its block too.",
		},
		{
			syntax: "valid_referers none|blocked|server_names|HOST|~PATTERN ...", in: Server | Location, read: readReferers,
			doc: "Makes `$invalid_referer` 1 unless the `Referer` is one of these.",
		},
		{
			syntax: "modsecurity off", in: Server | Location, read: readNoWAF,
			doc: "Turns the WAF off. A server's reaches only the snippets' locations.",
		},
	},
	route: func(b *builder) {
		b.finishExceptions()
		b.finishReferers()
	},
	host: (*builder).finishReferers,
}

func readAddress(allow bool) func(*reader) error {
	return func(r *reader) (err error) {
		rule := access.AddressRule{Allow: allow}
		if r.Args[0] != "all" {
			if rule.Network, err = parse(value.Network, r.Args[0]); err != nil {
				return err
			}
		}
		addressRules.add(r.into, rule)
		return nil
	}
}

func readSatisfy(r *reader) error {
	at := r.place()
	return setting(value.OneOf("all", "any"), func(b *builder, word string) { b.auth.satisfy = &satisfaction{at, word == "any", b.depth} })(r)
}

func readNoWAF(r *reader) error {
	if r.Args[0] != "off" {
		return mistake("a snippet can only turn the WAF off", "use the annotation enable-modsecurity")
	}
	if r.in&Server != 0 {
		r.differs("modsecurity off reaches only the locations of snippets from here", `set the annotation enable-modsecurity to "false"`)
	}
	return flag(func(b *builder) {
		if !b.overridden(b.depth) {
			b.Filters = without(b.Filters, waf.Config{})
		}
	})(r)
}

// addresses returns the rules that replace those which the route has from annotations or the ConfigMap.
func (b *builder) addresses(present []access.AddressRule) []access.AddressRule {
	switch rules, depth := addressRules.nearest(b.scope); {
	case depth < 0:
		return present
	case b.path != nil && b.path.OwnAddresses:
		return beside(b, addressRules, present)
	case depth == httpDepth:
		return slices.Concat(b.site.Defaults.Blocked, rules)
	default:
		return rules
	}
}

var method = value.AnyCaseOf("GET", "HEAD", "POST", "PUT", "DELETE", "MKCOL", "COPY", "MOVE", "OPTIONS", "PROPFIND", "PROPPATCH", "LOCK", "UNLOCK", "PATCH")

func readException(r *reader) error {
	methods, err := parseEach(method, r.Args)
	if err != nil {
		return err
	}
	if slices.Contains(methods, http.MethodGet) {
		methods = append(methods, http.MethodHead)
	}
	body := &block{}
	r.inner(limitExcept, body).readAll(r.Block)
	exceptions.add(r.into, exception{methods, addressRules.in(body)})
	return nil
}

// finishExceptions refuses by a table of methods that leads on to one of networks.
func (b *builder) finishExceptions() {
	for _, e := range exceptions.at(b.own()) {
		// The names say all, since the tables of a route that was left are still there.
		byAddress, byMethod := fmt.Sprint("denied ", e.rules), fmt.Sprint("denied ", e)
		spared := map[string]model.Template{}
		for _, name := range e.methods {
			spared[strings.ToLower(name)] = nil
		}
		b.definitions = append(b.definitions,
			variables.Definition{Name: byAddress, Subject: variable("remote_addr"), Geo: deniedNetworks(e.rules)},
			variables.Definition{Name: byMethod, Subject: variable("request_method"), Map: &variables.Map{Keys: spared, Default: variable(byAddress)}},
		)
		b.script.deny = append(b.script.deny, variable(byMethod)...)
	}
}

// deniedNetworks gives 1 where the rules refuse. Without those that an earlier
// one covers, the first rule to fit is also the narrowest.
func deniedNetworks(rules []access.AddressRule) *variables.Geo {
	geo := &variables.Geo{Networks: map[netip.Prefix]string{}}
	for i, rule := range rules {
		verdict := "1"
		if rule.Allow {
			verdict = ""
		}
		if !rule.Network.IsValid() {
			geo.Default = verdict
			break
		}
		if !slices.ContainsFunc(rules[:i], func(earlier access.AddressRule) bool {
			return earlier.Network.Bits() <= rule.Network.Bits() && earlier.Network.Overlaps(rule.Network)
		}) {
			geo.Networks[rule.Network] = verdict
		}
	}
	return geo
}

func readReferers(r *reader) error {
	for _, arg := range r.Args {
		if arg == "" {
			return errors.New("an argument is empty")
		}
		if _, err := markedPattern(arg); err != nil {
			return err
		}
	}
	referers.add(r.into, r.Args...)
	return nil
}

func (b *builder) finishReferers() {
	valid, depth := referers.nearest(b.scope)
	if depth != len(b.scope)-1 {
		return // Those of the server are the host's table.
	}
	table := &variables.Map{Keys: map[string]model.Template{}, Default: model.Literal("1")}
	accept := func(source string) {
		table.Patterns = append(table.Patterns, variables.PatternCase{Pattern: model.Pattern{Source: source, IgnoreCase: true}})
	}
	for _, referer := range valid {
		switch source, isPattern := strings.CutPrefix(referer, "~"); {
		case referer == "none":
			table.Keys[""] = nil
		case referer == "blocked":
			accept(`^(?!https?://)`)
		case referer == "server_names":
			for _, name := range append([]string{b.site.Host.Name}, b.site.Host.Aliases...) {
				accept(refererPattern(name))
			}
		case isPattern && strings.HasPrefix(source, "^"):
			accept(`^https?://(?:` + source[1:] + `)`)
		case isPattern:
			accept(`^https?://.*(?:` + source + `)`)
		default:
			accept(refererPattern(referer))
		}
	}
	b.definitions = append(b.definitions, variables.Definition{Name: invalidReferer, Subject: variable("http_referer"), Map: table})
}

// refererPattern matches a host, which may have a wildcard at either end, on any port, and the start of a path.
func refererPattern(referer string) string {
	host, path, hasPath := strings.Cut(referer, "/")
	source := strings.ReplaceAll(regexp.QuoteMeta(host), `\*`, `[^/:]+`)
	if below, found := strings.CutPrefix(source, `\.`); found {
		source = `(?:[^/:]+\.)?` + below
	}
	if hasPath {
		return `^https?://` + source + `(?::\d+)?/` + regexp.QuoteMeta(path)
	}
	return `^https?://` + source + `(?:[:/]|$)`
}
