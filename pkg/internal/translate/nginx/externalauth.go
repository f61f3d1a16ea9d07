package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/access/external"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/forwarded"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var externalAuthFeature = feature{
	title:    "External authentication",
	protects: true,
	options: slices.Concat(ownAuth.declarations(), []declaration{
		authHeaders, authKeepalive, authKeepaliveRequests, authKeepaliveTimeout,
		notNeeded("auth-keepalive-share-vars", annotation, "The auth call always has the request's variables and its X-Request-ID."),
		enableGlobalAuth, authAccessLog,
	}, globalAuth.declarations()),
	settings: readGlobalAuth,
	ingress:  readOwnAuth,
	route:    askAuthService,
}

// authService is the note of an Ingress, or of the ConfigMap, that names one.
type authService struct {
	// call lacks what depends on the route.
	call   external.Config
	signIn model.Template
	at     place
}

// read gathers what the annotations and the ConfigMap's keys have in common.
func (o authOptions) read(h holder, s step) authService {
	service := authService{at: o.url.on(h), call: external.Config{
		URL: o.url.get(h), Method: o.method.get(h), AlwaysSetCookie: o.alwaysSetCookie.get(h),
		Transport: model.Transport{TLS: &model.BackendTLS{SendName: true}},
		Headers: []model.NamedValue{
			{Name: "X-Forwarded-Proto"},
			{Name: "X-Request-ID", Value: model.Template{{Variable: "req_id"}}},
			{Name: "X-Original-URL", Value: model.Template{{Variable: "scheme"}, {Text: "://"}, {Variable: "http_host"}, {Variable: "request_uri"}}},
			{Name: "X-Original-Method", Value: model.Template{{Variable: "request_method"}}},
			{Name: "X-Sent-From", Value: model.Literal("nginx-ingress-controller")},
			{Name: "X-Real-IP", Value: model.Template{{Variable: "remote_addr"}}},
		},
	}}
	call := &service.call
	redirect := o.requestRedirect.get(h)
	if len(redirect) == 0 {
		redirect = model.Template{{Variable: "request_uri"}}
	}
	call.Headers = append(call.Headers, model.NamedValue{Name: "X-Auth-Request-Redirect", Value: redirect})
	if call.Method != "" {
		call.Headers = append(call.Headers,
			model.NamedValue{Name: "X-Original-URI", Value: model.Template{{Variable: "request_uri"}}},
			model.NamedValue{Name: "X-Scheme", Value: model.Template{{Variable: "pass_access_scheme"}}})
	}
	for _, name := range o.responseHeaders.get(h) {
		if exchange.ValidToken(name) {
			call.ResponseHeaders = append(call.ResponseHeaders, name)
		} else {
			s.report(o.responseHeaders.on(h).warning(value.Quote(name)+" is not a header name, so it is skipped", "put commas between the names"))
		}
	}
	if key := o.cacheKey.get(h); len(key) > 0 {
		call.Cache = &external.Cache{Key: key, Lifetimes: o.cacheDuration.get(h)}
		if len(call.Cache.Lifetimes) == 0 {
			call.Cache.Lifetimes = o.cacheDuration.parsedValue
		}
		if !slices.ContainsFunc(key, identifiesClient) {
			s.report(o.cacheKey.on(h).warning("the key holds no credential, so one client's verdict is reused for others",
				"add $http_authorization or the session's cookie"))
		}
	}
	if page := o.signIn.get(h); len(page) > 0 {
		service.signIn = withReturnAddress(page, cmp.Or(o.signInParameter.get(h), o.signInParameter.fallback))
	}
	return service
}

// identifiesClient is false for text, and for the variables that anyone can give another's value.
func identifiesClient(part model.Part) bool {
	return !slices.Contains([]string{"", "remote_user", "host", "http_host", "uri", "request_method", "scheme"}, part.Variable)
}

func withReturnAddress(page model.Template, parameter string) model.Template {
	_, query, hasQuery := strings.Cut(page.String(), "?")
	if parameters, _ := url.ParseQuery(query); parameters.Get(parameter) != "" {
		return page
	}
	separator := "?"
	if hasQuery {
		separator = "&"
	}
	return slices.Concat(page, model.Template{
		{Text: separator + parameter + "="},
		{Variable: "pass_access_scheme"}, {Text: "://"}, {Variable: "http_host"}, {Variable: "escaped_request_uri"},
	})
}

// hasVariableHost reports whether the request has a say in where a URL leads.
func hasVariableHost(target model.Template) bool {
	_, authority, _ := strings.Cut(strings.NewReplacer("${request_uri}", "/", "${uri}", "/", "?", "/").Replace(target.String()), "://")
	authority, _, _ = strings.Cut(authority, "/")
	return strings.Contains(authority, "${")
}

func readGlobalAuth(s *settings) {
	if _, set := globalAuth.url.lookup(s); !set {
		if _, written := s.keys.written[globalAuth.url.name]; written {
			s.report(globalAuth.url.on(s).differing().note("ingress-nginx serves every Ingress unguarded while this value is bad"))
		}
		return
	}
	service := globalAuth.read(s, s.step)
	if _, written := s.keys.written[globalAuth.cacheDuration.name]; !written && service.call.Cache != nil {
		service.call.Cache.Lifetimes = nil
		s.report(globalAuth.cacheKey.on(s).warning("only replies with their own Cache-Control or Expires are cached", "set "+globalAuth.cacheDuration.name))
	}
	// Through $host it is a tenant who says where the call goes.
	if !hasVariableHost(service.call.URL) {
		service.call.NamedBy = filter.Operator
	}
	remember(&s.notes, service)
}

func readOwnAuth(in *ingress) {
	o := ownAuth
	if !o.url.annotates(in) {
		needs(in, o.url, o.method, o.responseHeaders, o.requestRedirect, o.alwaysSetCookie, o.signIn,
			o.signInParameter, o.cacheKey, o.cacheDuration,
			authHeaders, authKeepalive, authKeepaliveRequests, authKeepaliveTimeout)
		return
	}
	if o.requestRedirect.failsOn(in) || o.alwaysSetCookie.failsOn(in) || o.cacheDuration.failsOn(in) {
		in.report(o.url.on(in).differing().note("ingress-nginx may drop this check, and admit everyone, while another auth annotation is bad"))
	}
	needs(in, o.signIn, o.signInParameter)
	needs(in, o.cacheKey, o.cacheDuration)
	service := o.read(in, in.step)
	keepAuthConnections(in, &service.call)
	if name, set := authHeaders.lookup(in); set {
		data, err := in.refs(in).configMap(name)
		if err == nil {
			err = addAuthHeaders(in, &service.call, data)
		}
		if err != nil {
			in.close(authHeaders.on(in).failed(err))
		}
	}
	remember(&in.notes, service)
}

func keepAuthConnections(in *ingress, call *external.Config) {
	idle, set := authKeepalive.lookup(in)
	requests, seconds := authKeepaliveRequests.get(in), authKeepaliveTimeout.get(in)
	switch {
	case !set:
		needs(in, authKeepalive, authKeepaliveRequests, authKeepaliveTimeout)
	case min(idle, requests, seconds) <= 0:
		call.Transport.Keepalive.Disabled = true
	default:
		call.Transport.Keepalive = model.Keepalive{Idle: idle, Requests: requests, Timeout: time.Duration(seconds) * time.Second}
		// Only here does ingress-nginx keep connections, by code that is stricter about the status.
		call.OnlyOK = in.config.out.DisableHTTP2 && !hasVariableHost(call.URL)
	}
}

func addAuthHeaders(in *ingress, call *external.Config, data map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(data)) {
		header, nameErr := value.HeaderName.Parse(name)
		template, err := value.Template.Parse(data[name])
		if cmp.Or(nameErr, err, in.admitVariables(authHeaders.on(in), template)) != nil {
			// The value is not quoted, since it may be a token.
			from := authHeaders.get(in)
			return &referenceError{
				translate.Key{Kind: translate.ConfigMap, Namespace: from.Namespace, Name: from.Name},
				fmt.Errorf("its entry %s is not a header name with one line of text and known variables", value.Quote(name)),
			}
		}
		call.Headers = append(call.Headers, model.NamedValue{Name: header, Value: template})
	}
	return nil
}

// usesGlobalAuth reports whether the auth service of the route, if any, is that of the ConfigMap.
func (r *route) usesGlobalAuth() bool {
	return !ownAuth.url.annotates(r.ingress) && enableGlobalAuth.get(r) && !r.ingress.builtin()
}

func askAuthService(r *route) {
	from := r.ingress.notes
	if r.usesGlobalAuth() {
		from = r.config.notes
	}
	service, named := recall[authService](from)
	if !named || r.needsNoAuth() {
		return
	}
	if r.host.catchAll() && hasVariableHost(service.call.URL) {
		r.report(service.at.warning("on a rule with no host, a client can choose the auth service by its Host header", "write the service's name in the URL"))
	}
	clientAddress := "remote_addr"
	if config, _ := filterOf[forwarded.Config](r.filters); config.AppendFor {
		clientAddress = "full_x_forwarded_for"
	}
	call := service.call
	call.Headers = slices.Concat([]model.NamedValue{{Name: "X-Forwarded-For", Value: model.Template{{Variable: clientAddress}}}}, call.Headers)
	call.Transport.ResponseHeaderBytes = r.out.Transport.ResponseHeaderBytes
	if r.out.Transport.Protocol == model.BackendHTTP10 && !call.OnlyOK {
		call.Transport.Protocol = model.BackendHTTP10
	}
	if logs, _ := recall[globalLogs](r.config.notes); len(logs) > 0 && authAccessLog.get(r) {
		call.Filters = filters{accesslog.Config{Logs: logs}}.encode()
	}
	guards, _ := filterOf[access.Config](r.filters)
	guards.External, guards.SignIn = &call, service.signIn
	r.setGuards(guards)
}
