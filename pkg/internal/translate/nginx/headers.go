package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/filter/accel"
	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/filter/hideheaders"
	"lintel.dev/lintel/pkg/internal/filter/requestheaders"
	"lintel.dev/lintel/pkg/internal/filter/responseheaders"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
	"lintel.dev/lintel/pkg/internal/version"
)

var (
	customHeaders = &option[string]{
		name: "custom-headers", in: annotation, kind: value.Refine(value.Text, "namespace/name", "namespace/name", unchanged[string]),
		risk: medium, chars: plainChars,
		doc: "A ConfigMap whose entries replace response headers; `$` is literal. " +
			"The paths answer 503 if it is missing, or has a name that `global-allowed-response-headers` lacks.",
	}
	allowedResponseHeaders = &option[[]string]{
		name: "global-allowed-response-headers", in: configMap, kind: value.List(value.Text),
		doc: "The names that `custom-headers` may set, in the same letter case.",
	}
	addHeaders = &option[types.NamespacedName]{
		name: "add-headers", in: configMap, kind: value.FullReference,
		doc: "A ConfigMap whose entries replace response headers on every host and status. Values may hold variables.",
	}
	proxySetHeaders = &option[types.NamespacedName]{
		name: "proxy-set-headers", in: configMap, kind: value.FullReference,
		doc: "A ConfigMap whose entries are sent to every backend, in place of the client's. " +
			"Values may hold variables. A header that the proxy sets too is sent twice.",
	}
	hideHeaders = &option[[]string]{
		name: "hide-headers", in: configMap, kind: value.List(value.HeaderName),
		doc: "Headers to remove from the responses of HTTP and HTTPS backends.",
	}
	serverTokens = &option[bool]{
		name: "server-tokens", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Sends `Server: lintel/VERSION`. Otherwise responses have no `Server` header.",
	}
	allowBackendServerHeader = &option[bool]{
		name: "allow-backend-server-header", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Passes on the backend's `Server` header. It needs `server-tokens`.",
	}
	defaultType = &option[string]{
		name: "default-type", in: configMap, kind: mediaType, fallback: "text/html",
		doc: "The content type of answers that the proxy makes up, such as a snippet's `return`.",
	}
)

func unchanged[T any](v T) (T, error) { return v, nil }

var headersFeature = feature{
	title: "Headers",
	options: []declaration{
		customHeaders, allowedResponseHeaders, addHeaders, proxySetHeaders, hideHeaders,
		serverTokens, allowBackendServerHeader, defaultType,
	},
	settings: func(s *settings) {
		setGlobalResponseHeaders(s)
		setGlobalRequestHeaders(s)
	},
	ingress: readCustomHeaders,
	route:   addHeaderFilters,
}

type (
	// globalResponseEdits and globalRequestEdits are notes of the ConfigMap.
	globalResponseEdits []headeredit.Edit
	globalRequestEdits  []headeredit.Edit
	// customResponseEdits is a note of an Ingress. Its edits come after those of the ConfigMap and of snippets.
	customResponseEdits []headeredit.Edit
)

func setGlobalResponseHeaders(s *settings) {
	edits := slices.DeleteFunc(readHeaderMap(s, addHeaders, headeredit.Set), func(edit headeredit.Edit) bool {
		switch {
		case responseheaders.Framing(edit.Name):
			s.report(framingWarning(addHeaders.on(s), edit.Name))
		case strings.EqualFold(edit.Name, "Server") && !serverTokens.get(s):
			s.report(addHeaders.on(s).warning("its Server header is not sent while server-tokens is false", `set server-tokens to "true"`))
		default:
			return false
		}
		return true
	})
	if serverTokens.get(s) {
		edits = slices.Insert(edits, 0, headeredit.Edit{Op: headeredit.Default, Name: "Server", Value: model.Literal("lintel/" + version.String())})
		s.report(serverTokens.on(s).differing().note("the Server header names Lintel, not nginx"))
	} else if allowBackendServerHeader.get(s) {
		s.report(allowBackendServerHeader.on(s).warning("it has no effect while server-tokens is false", `set server-tokens to "true"`))
	}
	if len(edits) > 0 {
		remember(&s.notes, globalResponseEdits(edits))
		s.filters.add(responseheaders.Config{Edits: edits})
	}
}

// setByProxy are the request headers that every backend gets from the proxy.
var setByProxy = []string{
	"x-request-id", "x-real-ip", "x-forwarded-for", "x-forwarded-host", "x-forwarded-port", "x-forwarded-proto",
	"x-forwarded-scheme", "x-scheme",
}

func setGlobalRequestHeaders(s *settings) {
	edits := readHeaderMap(s, proxySetHeaders, headeredit.Add)
	for _, edit := range edits {
		if slices.Contains(setByProxy, strings.ToLower(edit.Name)) && len(edit.Value) > 0 {
			s.report(proxySetHeaders.on(s).warning("the proxy sets "+edit.Name+" too, so backends get it twice", "remove that entry"))
		}
	}
	if len(edits) > 0 {
		remember(&s.notes, globalRequestEdits(edits))
	}
}

// readHeaderMap returns an edit for each usable entry of the ConfigMap that a key names.
func readHeaderMap(s *settings, key *option[types.NamespacedName], op headeredit.Op) (edits []headeredit.Edit) {
	name, given := key.lookup(s)
	if !given {
		return nil
	}
	data, err := s.refs().configMap(name)
	if err != nil {
		s.report(key.on(s).failed(err))
	}
	for _, header := range slices.Sorted(maps.Keys(data)) {
		// Long values, such as a content security policy, are often written on several lines.
		template, err := value.Template.Parse(strings.NewReplacer("\r\n", " ", "\n", " ").Replace(data[header]))
		field, nameErr := value.HeaderName.Parse(header)
		if err = cmp.Or(err, nameErr); err != nil {
			s.report(key.on(s).invalid(fmt.Sprintf("the entry %s of %s is left out: %v", value.Quote(header), name, err), "correct that entry"))
			continue
		}
		s.use(key.on(s), template)
		edits = append(edits, headeredit.Edit{Op: op, Name: field, Value: template})
	}
	return edits
}

func addHeaderFilters(r *route) {
	var passed []string
	if serverTokens.get(r) && allowBackendServerHeader.get(r) {
		passed = []string{"Server"}
	}
	r.filters.add(accel.Config{Pass: passed})
	if names := hideHeaders.get(r); len(names) > 0 && r.speaksHTTP1() {
		r.filters.add(hideheaders.Config{Names: names})
	}
	if edits, found := recall[globalRequestEdits](r.config.notes); found {
		r.filters.add(requestheaders.Config{Edits: edits})
	}
	global, _ := recall[globalResponseEdits](r.config.notes)
	custom, _ := recall[customResponseEdits](r.ingress.notes)
	edits := slices.Concat([]headeredit.Edit(global), []headeredit.Edit(custom))
	// ingress-nginx sets the CORS headers in an if, which has the last word.
	if sharing, enabled := filterOf[cors.Config](r.filters); enabled && len(edits) > 0 {
		edits = append(edits, sharing.Edits()...)
	}
	if len(edits) > len(global) {
		r.filters.add(responseheaders.Config{Edits: edits, Final: true})
	}
}

// speaksHTTP1 reports whether nginx's proxy_* directives apply to the route. Those for gRPC and FastCGI have other names.
func (r *route) speaksHTTP1() bool {
	protocol := r.out.Transport.Protocol
	return protocol == model.BackendHTTP11 || protocol == model.BackendHTTP10
}
