package snippet

import (
	"errors"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/proxypass"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const (
	// balancer is the upstream through which ingress-nginx reaches every Service.
	balancer = "upstream_balancer"
	// chosenService holds the label that a script gave $proxy_upstream_name.
	chosenService = "script.service"
)

// pass is a proxy_pass or a grpc_pass.
type pass struct {
	place
	grpc bool
	// url is whole, and authority is its host and port.
	url, authority model.Template
	// path is that of a URL without variables, if it has one.
	path     string
	secure   bool
	upstream *model.Backend
	balanced bool
}

// service is a value that a script may give $proxy_upstream_name.
type service struct {
	place
	label string
}

var (
	passes   = new(list[*pass])
	services = new(list[service])
)

var passSection = section{
	title: "Other backends",
	directives: []directive{
		{
			syntax: "proxy_pass URL", in: Location | locationIf, read: readPass,
			doc: "Sends the request to a URL, an `upstream`, or `upstream_balancer`, which is the path's own Service. A path in the URL replaces the location's prefix. An Ingress may not name a local address.",
		},
		{
			syntax: "grpc_pass ADDRESS", in: Location | locationIf, read: readPass,
			doc: "The same over HTTP/2, for `grpc://` and `grpcs://`.",
		},
	},
	route: (*builder).finishPass,
}

func readPass(r *reader) (err error) {
	p, url := &pass{place: r.place(), grpc: r.Name == "grpc_pass"}, r.Args[0]
	if p.grpc {
		if url = strings.Replace(url, "grpc", "http", 1); !strings.HasPrefix(r.Args[0], "grpc") || !strings.Contains(url, "://") {
			url = "http://" + r.Args[0]
		}
	}
	scheme, rest, absolute := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	switch {
	case len(passes.in(r.into)) > 0:
		return errors.New("there is another in this block")
	case r.in == Location && r.location == nil:
		return mistake("the path has a backend already", "put it in an if or a location, or change the Ingress's backend")
	case authority == "unix:":
		return errors.New("a socket file cannot be reached")
	}
	if p.url, err = r.template(url); err != nil {
		return err
	}
	if p.authority, err = r.template(withoutTarget(authority)); err != nil {
		return err
	}
	if name := p.authority.String(); absolute && !hasVariables(p.authority) {
		p.secure = scheme == "https"
		p.balanced, p.upstream = name == balancer, r.upstream(name)
		if err := r.refuseLocal(p.addresses()...); err != nil {
			return err
		}
	}
	if !hasVariables(p.url) {
		if err := r.checkFixedURL(p, url); err != nil {
			return err
		}
	} else if absolute && !slices.Contains([]string{"http", "https"}, scheme) && !strings.Contains(scheme, "$") {
		return exchange.ErrBadURL
	}
	passes.add(r.into, p)
	return nil
}

// addresses returns those that a pass with a fixed host leads to.
func (p *pass) addresses() []string {
	if p.upstream != nil {
		return p.upstream.Endpoints
	}
	address, _ := parseAddress(p.authority.String()) // A bad one is reported with the whole URL.
	return []string{address}
}

// withoutTarget cuts from "host$request_uri" the variable that brings the path.
func withoutTarget(authority string) string {
	if strings.HasPrefix(authority, balancer+"$") {
		return balancer
	}
	for _, name := range []string{"$request_uri", "$uri", "${request_uri}", "${uri}"} {
		authority, _, _ = strings.Cut(authority, name)
	}
	return authority
}

func (r *reader) checkFixedURL(p *pass, url string) error {
	var aimed exchange.Outbound
	if err := aimed.SetURL([]byte(url)); err != nil {
		return value.Not(r.Args[0], "an http:// or https:// URL with a host")
	}
	p.path = string(aimed.Target)
	if p.path != "" && (r.in == locationIf || r.location.match.Type == model.PathPattern || r.location.match.Type == model.PathNamed) {
		return mistake("its URL cannot have a path in an if, or in a location without a prefix", "remove the path, and use rewrite with break")
	}
	return nil
}

// author is the tenant where a variable, and so perhaps the client, picks the host.
func (p *pass) author() filter.Author {
	if len(p.authority) == 0 || hasVariables(p.authority) {
		return filter.Tenant
	}
	return p.env.Author
}

func (r *reader) chooseService(label model.Template) error {
	switch {
	case hasVariables(label):
		return mistake("$proxy_upstream_name can only be given a fixed text", "write one if for each backend")
	case r.in&(Location|locationIf) == 0 || label.String() == "-" || label.String() == "internal":
		r.note("setting $proxy_upstream_name is skipped: it picks no backend here")
		return nil
	}
	services.add(r.into, service{r.place(), label.String()})
	return r.step(script.Step{Set: &model.NamedValue{Name: chosenService, Value: label}})
}

// ownPass returns the location's pass outside any `if`.
func (b *builder) ownPass() *pass {
	if own := passes.at(b.own()); len(own) > 0 {
		return own[0]
	}
	return nil
}

func (b *builder) finishPass() {
	for _, group := range hiddenByBranches(b, passes, "proxy_pass", passes.at(b.own())) {
		switch p := group.entries[0]; {
		case !p.balanced:
			b.addPass(p, group.when)
		case p == b.ownPass():
		case !b.isPath() && (b.ownPass() == nil || !b.ownPass().balanced):
			b.report(p.invalid("proxy_pass: nothing in this location says which Service "+balancer+" stands for", "move it out of the if"))
		case hasVariables(p.url):
			b.add(proxypass.Config{When: group.when, URL: p.url, OnlyTarget: true})
		}
	}
	own := b.ownPass()
	if b.isPath() || own != nil && own.balanced {
		b.addServices(own)
	}
	if own != nil {
		b.Slashed = b.Out.Match.Path.Type != model.PathPattern && strings.HasSuffix(b.Out.Match.Path.Value, "/")
	}
}

func (b *builder) addPass(p *pass, when string) {
	config := proxypass.Config{When: when, URL: p.url, NamedBy: p.author(), Transport: b.transportTo(p), KeepHost: b.path != nil}
	if p.path != "" {
		config.Prefix = b.Out.Match.Path.Value
	}
	if p.upstream != nil {
		config.Backend = p.upstream.Name
	}
	b.add(config)
}

// addServices sends a request to the Service that the script chose, if it did.
func (b *builder) addServices(through *pass) {
	chosen := services.at(slices.Concat(b.own(), b.branches()))
	if len(chosen) == 0 {
		if through != nil {
			b.report(through.invalid("proxy_pass: nothing in this location says which Service "+balancer+" stands for", "set $proxy_upstream_name to NAMESPACE-SERVICE-PORT"))
		}
		return
	}
	b.script.first = append(b.script.first, script.Step{Set: &model.NamedValue{Name: chosenService}})
	for _, s := range chosen {
		backend, found := b.site.Service(s.env.Object, s.label)
		if !found {
			b.report(s.invalid("set: "+value.Quote(s.label)+" is not a Service of this namespace", "write NAMESPACE-SERVICE-PORT"))
			continue
		}
		config := proxypass.Config{When: chosenService + "." + s.label, URL: model.Literal("http://" + balancer), Backend: backend, Transport: b.transport(), KeepHost: true}
		if through != nil {
			config.URL, config.Transport, config.KeepHost = through.url, b.transportTo(through), b.path != nil
			if through.path != "" {
				config.Prefix = b.Out.Match.Path.Value
			}
		}
		b.definitions = append(b.definitions, variables.Definition{
			Name: config.When, Subject: variable(chosenService),
			Map: &variables.Map{Keys: map[string]model.Template{strings.ToLower(s.label): model.Literal("1")}},
		})
		b.add(config)
	}
}
