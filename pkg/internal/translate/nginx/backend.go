package nginx

import (
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// servicePort is a port of a Service as a rule names it: by name or by number. Empty is its first port.
type servicePort struct{ namespace, name, port string }

func (s servicePort) String() string { return s.namespace + "/" + s.name + ":" + s.port }

func (s servicePort) key() translate.Key {
	return translate.Key{Kind: translate.Service, Namespace: s.namespace, Name: s.name}
}

// label is ingress-nginx's name for it, which logs, metrics and affinity cookies show.
func (s servicePort) label() string { return s.namespace + "-" + s.name + "-" + s.port }

// backends yields the paths that lead to a Service, the default backend among them.
func (in *ingress) backends(yield func(*rulePath) bool) {
	if p := in.defaultPath; p != nil && p.service.name != "" && !yield(p) {
		return
	}
	for p := range in.paths {
		if p.service.name != "" && !yield(p) {
			return
		}
	}
}

// purpose tells apart the backends that one port of a Service can become. Only those of rules heed annotations.
type purpose string

const (
	forRules         purpose = ""
	forDefault       purpose = "default"
	forCustomDefault purpose = "custom-default"
	forPassthrough   purpose = "passthrough"
	forTCP           purpose = "tcp"
	forUDP           purpose = "udp"
)

// backendUnit publishes a backend. Its result is whether that has endpoints.
type backendUnit struct {
	service servicePort
	purpose purpose
	// follows is the main backend whose affinity a canary takes over.
	follows servicePort
	// check makes it a copy of its own, whose endpoints are checked in the backend-protocol of its routes.
	check    policy.Check
	protocol string
}

func (u backendUnit) name() string {
	name := u.service.String()
	if u.purpose != forRules {
		name = string(u.purpose) + " " + name
	}
	if u.follows != (servicePort{}) {
		name += " for " + u.follows.String()
	}
	if u.check != (policy.Check{}) {
		name += " checked by " + u.protocol + " " + u.check.String()
	}
	return name
}

func (u backendUnit) healthCheck() *model.HealthCheck {
	check := u.check.Model()
	if check == nil {
		return nil
	}
	check.TLS = u.protocol == "HTTPS" || u.protocol == "GRPCS"
	switch u.protocol {
	case "GRPC", "GRPCS":
		check.Protocol = model.BackendHTTP2
	case "FCGI":
		check.Protocol = model.BackendFastCGI
	}
	return check
}

func (u backendUnit) label() string {
	switch u.purpose {
	case forDefault:
		return "upstream-default-backend"
	case forCustomDefault:
		return "custom-default-backend-" + u.service.namespace + "-" + u.service.name
	case forTCP, forUDP:
		return string(u.purpose) + "-" + u.service.label()
	default:
		return u.service.label()
	}
}

// useBackend keeps a backend in the model, and returns its name.
func (s step) useBackend(u backendUnit) string {
	translate.Keep(s.c, u)
	return u.name()
}

// liveBackend is useBackend for one that counts only while it has endpoints. Otherwise it returns "".
func (s step) liveBackend(u backendUnit) string {
	if u.service.name == "" || !translate.Read(s.c, u) {
		return ""
	}
	return u.name()
}

func (u backendUnit) Translate(c *translate.Context) bool {
	out := model.Backend{Name: u.name(), Label: u.label(), HealthCheck: u.healthCheck()}
	clusterIP := u.purpose == forPassthrough
	if u.purpose == forRules {
		chosen := translate.Read(c, policyUnit(u.service))
		out.Balancing, clusterIP = chosen.balancing, chosen.clusterIP
	}
	if u.follows != (servicePort{}) {
		if cookie := translate.Read(c, policyUnit(u.follows)).balancing.Cookie; cookie != nil {
			own := *cookie
			own.Tag = affinityTag(out.Label)
			out.Balancing.Cookie = &own
		}
	}
	u.findEndpoints(c, &out, clusterIP)
	c.Publish(&out)
	return len(out.Endpoints) > 0
}

// backend is how one port of a Service is balanced. It is the argument of the backend hook.
type backend struct {
	step
	service servicePort
	// users are the Ingresses that lead to it, oldest first. They are left out while none has a say.
	users []*ingress
	// owner is the oldest user, or builtin.
	owner *ingress
	backendPolicy
}

type backendPolicy struct {
	balancing model.Balancing
	clusterIP bool
}

// String names the backend in a finding.
func (b *backend) String() string { return "the traffic to Service " + b.service.String() }

// policyUnit decides how a backend is balanced, apart from its endpoints, which change far more often.
type policyUnit servicePort

func (u policyUnit) Translate(c *translate.Context) *backendPolicy {
	cfg := translate.Read(c, configUnit{})
	b := &backend{step: step{c, cfg}, service: servicePort(u), owner: builtinIngress(cfg)}
	// Thousands of Ingresses may share a Service, and most often none has to be read.
	if term := (translate.Term{Namespace: u.namespace, Name: u.name}); len(c.Lookup(byTunedService, term)) > 0 {
		b.users = slices.DeleteFunc(ingressesUnder(c, byService, term), func(in *ingress) bool { return in.refused || !in.leadsTo(b.service) })
	}
	if len(b.users) > 0 {
		b.owner = b.users[0]
	}
	for _, f := range cfg.catalog.features {
		if f.backend != nil {
			f.backend(b)
		}
	}
	return new(b.backendPolicy)
}

func (in *ingress) leadsTo(service servicePort) bool {
	for p := range in.backends {
		if p.service == service {
			return true
		}
	}
	return false
}

// byService files Ingresses under the Services that they lead to.
var byService = &translate.Index{Kind: translate.Ingress, Terms: func(object translate.Object) []translate.Term {
	var terms []translate.Term
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil {
			terms = append(terms, translate.Term{Namespace: object.GetNamespace(), Name: backend.Service.Name})
		}
	}
	spec := &object.(*networkingv1.Ingress).Spec
	add(spec.DefaultBackend)
	for _, r := range spec.Rules {
		if r.HTTP != nil {
			for i := range r.HTTP.Paths {
				add(&r.HTTP.Paths[i].Backend)
			}
		}
	}
	return terms
}}

// byTunedService is byService for the Ingresses that have an annotation which acts on backends.
var byTunedService = &translate.Index{Kind: translate.Ingress, Terms: func(object translate.Object) []translate.Term {
	for full := range object.GetAnnotations() {
		_, name, _ := strings.Cut(full, "/")
		if e := features.annotations[name]; e != nil && e.scope == perBackend {
			return byService.Terms(object)
		}
	}
	return nil
}}

func portText(port int32) string { return strconv.Itoa(int(port)) }
