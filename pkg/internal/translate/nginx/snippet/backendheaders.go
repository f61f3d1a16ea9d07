package snippet

import (
	"cmp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/accel"
	"lintel.dev/lintel/pkg/internal/filter/hideheaders"
	"lintel.dev/lintel/pkg/internal/filter/requestheaders"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// backendHeaders are the lists of one family of backends.
type backendHeaders struct {
	sent                    *list[model.NamedValue]
	hidden, passed, ignored *list[string]
}

func newBackendHeaders() backendHeaders {
	return backendHeaders{new(list[model.NamedValue]), new(list[string]), new(list[string]), new(list[string])}
}

var headersOf = map[family]backendHeaders{httpFamily: newBackendHeaders(), grpcFamily: newBackendHeaders(), fastCGIFamily: newBackendHeaders()}

var ignorable = value.AnyCaseOf("X-Accel-Redirect", "X-Accel-Expires", "X-Accel-Limit-Rate", "X-Accel-Buffering", "X-Accel-Charset",
	"Expires", "Cache-Control", "Set-Cookie", "Vary")

var backendHeaderSection = section{
	title: "Headers to and from backends",
	directives: slices.Concat(
		forEach(webFamilies, func(f family) directive {
			return directive{
				syntax: "set_header NAME TEXT", in: anyLevel | f.auth(), everyPath: true, read: readSetHeader(headersOf[f].sent),
				doc: "Replaces a header of the client's; an empty text removes it. One that the proxy sets too is sent twice, but for `Host`, `Connection` and `Upgrade`, which a text replaces without stopping upgrades.",
			}
		}),
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "hide_header NAME", in: anyLevel, read: listing(value.HeaderName, headersOf[f].hidden),
				doc: "Keeps a header of the backend's from the client. Any at one level hides the list further out, `hide-headers` included.",
			}
		}),
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "pass_header NAME", in: anyLevel, read: listing(value.HeaderName, headersOf[f].passed),
				doc: "Lets a header through that would be hidden, such as `X-Accel-Buffering`.",
			}
		}),
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "ignore_headers NAME ...", in: anyLevel, read: listing(ignorable, headersOf[f].ignored),
				doc: "Keeps the proxy and its cache from obeying these headers of the backend's.",
			}
		}),
		[]directive{{
			syntax: "fastcgi_param NAME TEXT", in: Location, read: readFastCGIParam,
			doc: "Adds a parameter for a FastCGI backend.",
		}},
		replacementDirectives,
	),
	route: func(b *builder) {
		b.finishSentHeaders()
		b.finishHiddenHeaders()
		b.finishReplacements()
	},
}

// setByProxy are the headers that every Ingress path sends.
var setByProxy = []string{
	"x-request-id", "x-real-ip", "x-forwarded-for", "x-forwarded-host", "x-forwarded-port", "x-forwarded-proto", "x-forwarded-scheme", "x-scheme",
}

func readSetHeader(into *list[model.NamedValue]) func(*reader) error {
	return func(r *reader) (err error) {
		var header model.NamedValue
		if header.Name, err = parse(value.HeaderName, r.Args[0]); err != nil {
			return err
		}
		if header.Value, err = r.headerValue(r.Args[1]); err != nil || r.framing(header.Name) {
			return err
		}
		switch name := strings.ToLower(header.Name); {
		case r.in != Location || r.location != nil:
		case name == "host" && len(header.Value) > 0:
			r.differs("this Host replaces the proxy's, where ingress-nginx sends both", "use the annotation upstream-vhost")
		case (slices.Contains(setByProxy, name) || name == "host" || name == "upgrade") && len(header.Value) == 0:
			r.warn("the proxy still sends its own "+header.Name+", as ingress-nginx does", "remove the line")
		case slices.Contains(setByProxy, name):
			r.warn("the proxy sets "+header.Name+" too, so the backend gets it twice, as from ingress-nginx", "remove the line")
		}
		into.add(r.into, header)
		return nil
	}
}

func readFastCGIParam(r *reader) error {
	text, err := r.template(r.Args[1])
	if err != nil {
		return err
	}
	param := model.NamedValue{Name: r.Args[0], Value: text}
	r.effect(func(b *builder) {
		if b.carrier.family == fastCGIFamily {
			shared := cmp.Or(b.carrier.transport.FastCGI, &model.FastCGI{})
			others := slices.DeleteFunc(slices.Clone(shared.Params), func(other model.NamedValue) bool { return other.Name == param.Name })
			b.carrier.transport.FastCGI = &model.FastCGI{Index: shared.Index, Params: append(others, param)}
		}
	})
	return nil
}

func (b *builder) finishSentHeaders() {
	var edits []headeredit.Edit
	for _, header := range belowPath(b, headersOf[b.carrier.family].sent) {
		change := headeredit.Edit{Op: headeredit.Add, Name: header.Name, Value: b.withProxyHost(header.Value)}
		if slices.Contains([]string{"host", "connection", "upgrade"}, strings.ToLower(header.Name)) {
			change.Op = headeredit.Set
			if b.isPath() {
				edits = append(edits, b.besideProxysOwn(change)...)
				continue
			}
		}
		edits = append(edits, change)
	}
	if len(edits) > 0 {
		b.add(requestheaders.Config{Edits: edits})
	}
}

// besideProxysOwn keeps what ingress-nginx achieves by sending its own copy of a
// single header too: an empty text removes nothing, and upgrades go on working.
func (b *builder) besideProxysOwn(change headeredit.Edit) (edits []headeredit.Edit) {
	if change.When = change.Value; len(change.Value) == 0 {
		return nil
	}
	edits = append(edits, change)
	if upgrade := variable("connection_upgrade"); strings.EqualFold(change.Name, "Connection") && !b.path.OwnConnection {
		edits = append(edits, headeredit.Edit{Op: headeredit.Set, Name: change.Name, Value: upgrade, When: upgrade})
	}
	return edits
}

// withProxyHost gives $proxy_host its meaning beside a proxy_pass.
func (b *builder) withProxyHost(template model.Template) model.Template {
	if p := b.ownPass(); p != nil && !p.balanced {
		return substitute(template, "proxy_host", p.authority)
	}
	return template
}

func (b *builder) finishHiddenHeaders() {
	lists := headersOf[b.carrier.family]
	hidden, depth := lists.hidden.nearest(b.scope)
	passed, _ := lists.passed.nearest(b.scope)
	ignored, _ := lists.ignored.nearest(b.scope)
	if len(hidden)+len(passed) > 0 {
		if depth <= httpDepth && b.carrier.family == httpFamily {
			hidden = slices.Concat(b.site.Defaults.Hidden, hidden)
		}
		b.set(hideheaders.Config{Names: slices.DeleteFunc(hidden, func(name string) bool { return containsFold(passed, name) })})
	}
	// ingress-nginx clears Server once more, unless its ConfigMap says otherwise.
	passed = slices.DeleteFunc(passed, func(name string) bool { return strings.EqualFold(name, "Server") && !b.site.Defaults.ServerTokens })
	if len(passed)+len(ignored) > 0 {
		edit(b, func(config *accel.Config) { config.Pass, config.Ignore = slices.Concat(config.Pass, passed), ignored })
	}
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
}
