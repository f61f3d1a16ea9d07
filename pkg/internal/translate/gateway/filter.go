package gateway

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/mirror"
	"lintel.dev/lintel/pkg/internal/filter/requestheaders"
	"lintel.dev/lintel/pkg/internal/filter/responseheaders"
	"lintel.dev/lintel/pkg/internal/filter/urlchange"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
)

// filter is a checked filter of a rule or a backend. It takes its last form from the listener and the match.
type filter func(*draft) model.FilterConfig

func fixed(config model.FilterConfig) filter {
	return func(*draft) model.FilterConfig { return config }
}

// readFilters reports false if one cannot be followed. It is never skipped, since it may be a protection.
func (r ruleReader) readFilters(out *rule, written []gatewayv1.HTTPRouteFilter, parent finding.Field) (filters []filter, usable bool) {
	usable = true
	for i, f := range written {
		field := parent.Child("filters").Index(i)
		if f.Type == gatewayv1.HTTPRouteFilterExtensionRef {
			usable = !r.fail(invalid(gatewayv1.RouteReasonInvalidKind, field, "remove it, and attach a RoutePolicy", "Lintel has no extension filters"))
			continue
		}
		made, p := r.readFilter(out, f, field)
		if r.drop(out, p); p.none() && made != nil {
			filters = append(filters, made)
		}
	}
	has := func(kind gatewayv1.HTTPRouteFilterType) bool {
		return slices.ContainsFunc(written, func(f gatewayv1.HTTPRouteFilter) bool { return f.Type == kind })
	}
	if has(gatewayv1.HTTPRouteFilterRequestRedirect) && has(gatewayv1.HTTPRouteFilterURLRewrite) {
		r.drop(out, invalid(gatewayv1.RouteReasonIncompatibleFilters, parent.Child("filters"), "keep one of the two", "a request cannot be both redirected and rewritten"))
	}
	return filters, usable
}

func (r ruleReader) readFilter(out *rule, f gatewayv1.HTTPRouteFilter, field finding.Field) (filter, problem) {
	switch {
	case f.Type == gatewayv1.HTTPRouteFilterRequestHeaderModifier && f.RequestHeaderModifier != nil:
		edits, p := headerEdits(f.RequestHeaderModifier, headeredit.Append, field)
		return fixed(requestheaders.Config{Edits: edits}), p
	case f.Type == gatewayv1.HTTPRouteFilterResponseHeaderModifier && f.ResponseHeaderModifier != nil:
		edits, p := headerEdits(f.ResponseHeaderModifier, headeredit.Add, field)
		return fixed(responseheaders.Config{Edits: edits}), p
	case f.Type == gatewayv1.HTTPRouteFilterRequestRedirect && f.RequestRedirect != nil:
		return redirectFilter(f.RequestRedirect), cmp.Or(checkRedirect(f.RequestRedirect, field), checkURL(out, f.RequestRedirect.Hostname, f.RequestRedirect.Path, field))
	case f.Type == gatewayv1.HTTPRouteFilterURLRewrite && f.URLRewrite != nil:
		return func(d *draft) model.FilterConfig {
			return urlchange.Rewrite{Host: string(ptr.Deref(f.URLRewrite.Hostname, "")), Path: d.pathChange(f.URLRewrite.Path)}
		}, checkURL(out, f.URLRewrite.Hostname, f.URLRewrite.Path, field)
	case f.Type == gatewayv1.HTTPRouteFilterRequestMirror && f.RequestMirror != nil:
		return r.mirrorFilter(f.RequestMirror, field.Child("requestMirror")), problem{}
	case f.Type == gatewayv1.HTTPRouteFilterCORS && f.CORS != nil:
		return fixed(corsConfig(f.CORS)), problem{}
	}
	return nil, unsupported(field, "use a filter of the standard channel, or attach a RoutePolicy", "the filter %q is not supported, or lacks its settings", f.Type)
}

// framingHeaders are the proxy's own to set. A rule that changed them could split a message in two.
var framingHeaders = []string{"content-length", "transfer-encoding"}

func headerEdits(written *gatewayv1.HTTPHeaderFilter, add headeredit.Op, field finding.Field) (edits []headeredit.Edit, p problem) {
	edit := func(op headeredit.Op, name, text string) {
		if !exchange.ValidToken(name) || !exchange.ValidValue(text) || slices.Contains(framingHeaders, strings.ToLower(name)) {
			p = unsupported(field, "correct or remove it", "the header %.80q cannot be changed so", name)
		}
		edits = append(edits, headeredit.Edit{Op: op, Name: name, Value: model.Literal(text)})
	}
	for _, header := range written.Set {
		edit(headeredit.Set, string(header.Name), header.Value)
	}
	for _, header := range written.Add {
		edit(add, string(header.Name), header.Value)
	}
	for _, name := range written.Remove {
		edit(headeredit.Set, name, "")
	}
	return edits, p
}

var redirectStatuses = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

func checkRedirect(written *gatewayv1.HTTPRequestRedirectFilter, field finding.Field) problem {
	switch scheme, port := ptr.Deref(written.Scheme, "http"), ptr.Deref(written.Port, 1); {
	case scheme != "http" && scheme != "https":
		return unsupported(field, "write http or https", "the scheme %q is not supported", scheme)
	case port < 1 || port > math.MaxUint16:
		return unsupported(field, "correct it", "%d is not a port", port)
	case !slices.Contains(redirectStatuses, ptr.Deref(written.StatusCode, http.StatusFound)):
		return unsupported(field, "write 301, 302, 303, 307 or 308", "%d is not the status of a redirect", *written.StatusCode)
	}
	return problem{}
}

func checkURL(out *rule, host *gatewayv1.PreciseHostname, path *gatewayv1.HTTPPathModifier, field finding.Field) problem {
	if host != nil && (!validHostname(string(*host)) || strings.HasPrefix(string(*host), "*")) {
		return unsupported(field, "write a DNS name", "%q is not a host name", *host)
	}
	if path == nil {
		return problem{}
	}
	text := path.ReplaceFullPath
	if path.Type == gatewayv1.PrefixMatchHTTPPathModifier {
		text = path.ReplacePrefixMatch
		if slices.ContainsFunc(out.matches, func(m match) bool { return m.Path.Type != model.PathSegments }) {
			return unsupported(field, "match the path by PathPrefix", "there is no prefix to replace")
		}
	} else if path.Type != gatewayv1.FullPathHTTPPathModifier {
		text = nil
	}
	if text == nil || *text != "" && (!strings.HasPrefix(*text, "/") || !exchange.ValidTarget(*text) || strings.ContainsAny(*text, "?#")) {
		return unsupported(field, "write an escaped path that starts with / and has no query", "the new path is missing or bad")
	}
	return problem{}
}

func (d *draft) pathChange(written *gatewayv1.HTTPPathModifier) *urlchange.Path {
	switch {
	case written == nil:
		return nil
	case written.Type == gatewayv1.PrefixMatchHTTPPathModifier:
		return &urlchange.Path{Prefix: new(d.out.Match.Path.Value), Value: *written.ReplacePrefixMatch}
	}
	return &urlchange.Path{Value: *written.ReplaceFullPath}
}

func redirectFilter(written *gatewayv1.HTTPRequestRedirectFilter) filter {
	return func(d *draft) model.FilterConfig {
		config := urlchange.Redirect{
			Status: ptr.Deref(written.StatusCode, http.StatusFound), Scheme: ptr.Deref(written.Scheme, ""),
			Host: string(ptr.Deref(written.Hostname, "")), Path: d.pathChange(written.Path),
		}
		switch flags := d.c.Options(); {
		case written.Port != nil:
			config.Port = uint16(*written.Port)
		case written.Scheme != nil:
		case flags.ShareGateways && d.listener.port.Number == 80:
			config.Port = flags.HTTPPort
		case flags.ShareGateways && d.listener.port.Number == 443:
			config.Port = flags.HTTPSPort
		default:
			config.Port = d.listener.port.Number
		}
		return config
	}
}

// mirrorFilter is nil for a backend that cannot be used, since the rule works without its mirror.
func (r ruleReader) mirrorFilter(written *gatewayv1.HTTPRequestMirrorFilter, field finding.Field) filter {
	backend := r.readBackend(written.BackendRef, field.Child("backendRef"))
	if backend.broken {
		return nil
	}
	var share *float64
	if written.Percent != nil {
		share = new(min(1, max(0, float64(*written.Percent)/100)))
	} else if f := written.Fraction; f != nil {
		share = new(min(1, max(0, float64(f.Numerator)/float64(max(1, ptr.Deref(f.Denominator, 100))))))
	}
	return func(d *draft) model.FilterConfig {
		transport, usable := d.transportTo(backend, model.Transport{})
		if !usable {
			return nil
		}
		return mirror.Config{Backend: useBackend(d.c, backendUnit{group: d.group(), servicePort: backend.servicePort}), Transport: transport, Share: share}
	}
}
