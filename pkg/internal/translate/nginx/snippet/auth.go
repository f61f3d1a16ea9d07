package snippet

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/access/external"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/nginxconf"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// kept is an auth_request_set.
type kept struct {
	place
	model.NamedValue
}

// subrequest is an auth_request. Its path is empty for "off".
type subrequest struct {
	place
	path string
}

var (
	keptValues  = new(list[kept])
	subrequests = new(list[subrequest])
)

type authState struct {
	satisfy    *satisfaction
	noPassword bool
	method     string
}

// satisfaction is a satisfy, and the depth of its level.
type satisfaction struct {
	place
	any   bool
	depth int
}

var authSection = section{
	title: "Authentication",
	directives: []directive{
		{
			syntax: "auth_request_set $NAME TEXT", in: Server | Location | Auth, read: readKept,
			doc: "Keeps a value of the auth service's reply, such as `$upstream_http_x_user`, for the headers that are sent afterwards.",
		},
		{
			syntax: "auth_request PATH|off", in: Server | Location, read: readSubrequest,
			doc: "Asks the `proxy_pass` of the server snippet's location for that path whether to admit the request.",
		},
		{
			syntax: "auth_basic off", in: Server | Location, read: readNoPassword,
			doc: "Lifts the Ingress's password in a nested location. To ask for one, use the annotation `auth-type`.",
		},
		{
			syntax: "proxy_method METHOD", in: Auth, read: setting(method, func(b *builder, name string) { b.auth.method = name }),
			doc: "The method of the call.",
		},
		{
			syntax: "access_by_lua_block {}", in: Location, read: readSplitCookie,
			doc: "Only the block from oauth2-proxy's guide that forwards the second part of a split cookie. Every cookie of the auth service reaches the client anyway.",
		},
	},
	route: (*builder).finishAuth,
}

func readKept(r *reader) (err error) {
	k := kept{place: r.place(), NamedValue: model.NamedValue{Name: "auth_cookie"}}
	if r.Args[0] != "$auth_cookie" {
		if k.Name, err = r.target(); err != nil {
			return err
		}
		r.startCopy(k.Name)
	}
	if k.Value, err = r.template(r.Args[1]); err == nil {
		keptValues.add(r.into, k)
	}
	return err
}

func readSubrequest(r *reader) error {
	switch path := r.Args[0]; {
	case path == "off":
		subrequests.add(r.into, subrequest{place: r.place()})
	case strings.HasPrefix(path, "/"):
		subrequests.add(r.into, subrequest{r.place(), path})
	default:
		return value.Not(path, "a path")
	}
	return nil
}

func readNoPassword(r *reader) error {
	if r.Args[0] != "off" {
		return mistake("the proxy reads no password file for a snippet", "use the annotations auth-type and auth-secret")
	}
	if r.location == nil {
		r.note("auth_basic off is skipped: outside a location, the annotations decide")
	}
	return flag(func(b *builder) { b.auth.noPassword = b.depth > pathDepth })(r)
}

// splitCookie matches the tokens of the well-known block, once for each further part.
var splitCookie = regexp.MustCompile(`^(if ngx \. var \. \w+ ~ = "" then ngx \. header \[ "Set-Cookie" \] = "[\w.-]+=" ` +
	`\. \. ngx \. var \. \w+ \. \. ngx \. var \. auth_cookie : match \( "\(; \.\*\)" \) end )+$`)

func readSplitCookie(r *reader) error {
	tokens := strings.ReplaceAll(strings.Join(nginxconf.LuaTokens(r.Lua), " "), "'", `"`)
	if !splitCookie.MatchString(tokens + " ") {
		return errors.New("the proxy runs no Lua")
	}
	r.note("this is oauth2-proxy's mend for split cookies, which needs no Lua here: each cookie of the auth service reaches the client")
	return nil
}

func (b *builder) finishAuth() {
	guard, guarded := current[access.Config](b)
	if b.path != nil && guard.External != nil && b.path.Auth != nil {
		guard.External = b.amendCall(*guard.External, scope{levelOf(b.path.Auth)})
	}
	guard.Addresses, guarded = b.addresses(guard.Addresses), guarded || len(addressRules.all(b.scope)) > 0
	if asked, depth := subrequests.nearest(b.scope); depth >= 0 && (guard.External == nil || !b.overridden(depth)) {
		guard.External, guarded = b.subrequestCall(asked[len(asked)-1]), true
	}
	values, depth := keptValues.nearest(b.scope)
	switch {
	case guard.External != nil:
		guard.External = keeping(*guard.External, values)
	case depth == len(b.scope)-1:
		b.report(values[0].note("auth_request_set leaves $" + values[0].Name + " empty where no auth service is asked"))
	}
	if b.auth.noPassword {
		guard.Password = nil
	}
	if b.auth.satisfy != nil && b.maySatisfy(b.auth.satisfy) {
		guard.SatisfyAny = b.auth.satisfy.any
	}
	if guarded {
		b.set(guard)
	}
}

// maySatisfy keeps a server-snippet from overriding the annotation, and from
// loosening the guards of another namespace.
func (b *builder) maySatisfy(s *satisfaction) bool {
	switch {
	case !b.overridden(s.depth):
		return true
	case b.path.OwnSatisfy:
		return false
	case s.any && s.env.Author == filter.Tenant && s.env.Object.Namespace != b.Out.Origin.Namespace:
		b.report(s.differs("satisfy any does not loosen the guards of Ingresses in other namespaces", "give those the annotation satisfy"))
		return false
	}
	return true
}

func keeping(call external.Config, values []kept) *external.Config {
	call.Keep = slices.Clip(call.Keep)
	for _, k := range values {
		call.Keep = append(call.Keep, k.NamedValue)
	}
	return &call
}

// amendCall applies the innermost level of a scope to the call of an auth service.
func (b *builder) amendCall(call external.Config, in scope) *external.Config {
	sub := b.site.newBuilder(&Route{Out: model.Route{Origin: b.Out.Origin, Transport: call.Transport}}, in, nil)
	sub.applyEffects()
	if sub.Out.Closed != "" {
		b.Out.Closed = sub.Out.Closed
	}
	call.Transport, call.Before = sub.transport(), plain(steps.at(sub.own()))
	call.Headers = slices.Clip(call.Headers)
	for _, header := range belowPath(sub, headersOf[httpFamily].sent) {
		call.Headers = append(call.Headers, model.NamedValue{Name: header.Name, Value: sub.withProxyHost(header.Value)})
	}
	if sub.auth.method != "" {
		call.Method = sub.auth.method
	}
	if written := logs.at(sub.own()); len(written) > 0 {
		call.Filters = []model.Filter{model.NewFilter(b.site.Defaults.logConfig(written))}
	}
	b.definitions = append(b.definitions, definitions.at(sub.own())...)
	return keeping(call, keptValues.at(sub.own()))
}

// subrequestCall makes a call of what the location of an auth_request would do.
func (b *builder) subrequestCall(asked subrequest) *external.Config {
	if asked.path == "" {
		return nil
	}
	target := b.site.locationOf(asked.path)
	var p *pass
	if target != nil && target.closed == "" && len(passes.in(target.body)) > 0 {
		p = passes.in(target.body)[0]
	}
	if p == nil || p.grpc || p.balanced || p.upstream != nil {
		b.report(asked.invalid("auth_request: no valid location of the server-snippet takes "+value.Quote(asked.path)+" to a URL",
			"add one with a proxy_pass, or use the annotation auth-url"))
		return nil
	}
	call := external.Config{URL: p.url, NamedBy: p.author(), Transport: model.Transport{TLS: &model.BackendTLS{}}}
	switch {
	case p.path != "":
		call.URL = model.Literal(p.url.String() + strings.TrimPrefix(asked.path, target.match.Value))
	case !hasVariables(p.url):
		call.URL = model.Literal(p.url.String() + asked.path)
	}
	return b.amendCall(call, b.site.scope().with(level{target.body}))
}

// locationOf returns the server's exact location for a path, or else that with the longest prefix.
func (s *Site) locationOf(target string) (best *location) {
	path, _, _ := strings.Cut(target, "?")
	for _, l := range locations.at(levelOf(s.Server...)) {
		switch match := l.match; {
		case match.Type == model.PathExact && match.Value == path:
			return l
		case match.Type == model.PathPrefix && strings.HasPrefix(path, match.Value) && (best == nil || len(match.Value) > len(best.match.Value)):
			best = l
		}
	}
	return best
}
