package nginx

import (
	"cmp"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const (
	rulesField finding.Field = "spec.rules"
	tlsField   finding.Field = "spec.tls"
)

// rule is an entry of spec.rules.
type rule struct {
	// host is model.CatchAll where none is given.
	host  string
	field finding.Field
	paths []*rulePath
}

// rulePath is an entry of a rule's paths, or a default backend.
type rulePath struct {
	field finding.Field
	// text is as written, or "/" if that is empty.
	text     string
	pathType networkingv1.PathType
	// service is empty where the backend is not a Service.
	service servicePort

	// These remember the result of patternError.
	compiled     bool
	compileError error
}

// maxPathLength leaves room to escape any path within the limit on patterns.
const maxPathLength = pattern.MaxLength/2 - 2

// exact tells the two ways to match apart: ImplementationSpecific is Prefix.
func (p *rulePath) exact() bool { return p.pathType == networkingv1.PathTypeExact }

// paths yields the paths of all rules.
func (in *ingress) paths(yield func(*rulePath) bool) {
	for _, r := range in.rules {
		for _, p := range r.paths {
			if !yield(p) {
				return
			}
		}
	}
}

// pathsOn returns the paths of the rules for one host.
func (in *ingress) pathsOn(host string) []*rulePath {
	var paths []*rulePath
	for _, r := range in.rules {
		if r.host == host {
			paths = append(paths, r.paths...)
		}
	}
	return paths
}

// readRules reads the spec. It repeats those checks of the API server that matter, since files have had none.
func (in *ingress) readRules() {
	spec := &in.object.Spec
	if spec.DefaultBackend != nil {
		const field = "spec.defaultBackend"
		in.defaultPath = &rulePath{field: field, text: "/", service: in.readBackend(spec.DefaultBackend, field)}
	}
	for i, written := range spec.Rules {
		r := rule{host: hostName(written.Host), field: rulesField.Index(i)}
		if written.Host != "" && len(validation.IsDNS1123Subdomain(strings.TrimPrefix(r.host, "*."))) > 0 {
			in.refuse(in.at(r.field.Child("host")).invalid(value.Quote(written.Host)+" is not a host name", "write a DNS name with no port or scheme"))
			continue
		}
		if written.Host != strings.ToLower(written.Host) {
			in.report(in.at(r.field.Child("host")).warning("an API server refuses a host with capital letters", "write it in lower case"))
		}
		if written.HTTP != nil {
			for j := range written.HTTP.Paths {
				r.paths = append(r.paths, in.readPath(&written.HTTP.Paths[j], r.field.Child("http").Child("paths").Index(j)))
			}
		}
		in.rules = append(in.rules, r)
	}
	if len(spec.Rules) == 0 && spec.DefaultBackend == nil {
		in.refuse(in.at("spec").invalid("it has neither rules nor a default backend", "add spec.rules"))
	}
}

func (in *ingress) readPath(written *networkingv1.HTTPIngressPath, field finding.Field) *rulePath {
	p := &rulePath{
		field:    field,
		text:     cmp.Or(written.Path, "/"),
		pathType: ptr.Deref(written.PathType, networkingv1.PathTypeImplementationSpecific),
		service:  in.readBackend(&written.Backend, field.Child("backend")),
	}
	if written.PathType == nil {
		in.report(in.at(field).warning("an API server refuses a path with no pathType", "set it to Prefix, which is how it is read here"))
	}
	switch p.pathType {
	case networkingv1.PathTypeExact, networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific:
	default:
		in.refuse(in.at(field.Child("pathType")).invalid(value.Quote(string(p.pathType))+" is not a path type", "write Exact, Prefix or ImplementationSpecific"))
	}
	if len(p.text) > maxPathLength {
		in.refuse(in.at(field.Child("path")).invalid("it is longer than "+strconv.Itoa(maxPathLength)+" bytes", "shorten it"))
		p.text = p.text[:maxPathLength]
	}
	if !strings.HasPrefix(p.text, "/") {
		in.refuse(in.at(field.Child("path")).invalid(value.Quote(p.text)+" does not start with a slash", "start it with /"))
		p.text = "/" + p.text[:min(len(p.text), maxPathLength-1)]
	}
	return p
}

func (in *ingress) readBackend(backend *networkingv1.IngressBackend, field finding.Field) servicePort {
	service := backend.Service
	switch {
	case backend.Resource != nil:
		in.report(in.at(field.Child("resource")).warning("only Services can be backends, so this entry is skipped", "name a Service"))
		return servicePort{}
	case service == nil || service.Name == "":
		in.refuse(in.at(field).invalid("it names no Service", "set service.name and service.port"))
		return servicePort{}
	case service.Port == networkingv1.ServiceBackendPort{}:
		in.refuse(in.at(field.Child("service")).invalid("it names no port", "set port.name or port.number"))
		return servicePort{}
	}
	return servicePort{
		namespace: in.key.Namespace, name: service.Name,
		port: cmp.Or(service.Port.Name, strconv.Itoa(int(service.Port.Number))),
	}
}

func hostName(written string) string { return cmp.Or(strings.ToLower(written), model.CatchAll) }

// byHost files Ingresses under the hosts that they may add routes to.
var byHost = &translate.Index{Kind: translate.Ingress, Terms: func(object translate.Object) []translate.Term {
	spec := &object.(*networkingv1.Ingress).Spec
	if len(spec.Rules) == 0 {
		return []translate.Term{{Name: model.CatchAll}}
	}
	terms := make([]translate.Term, len(spec.Rules))
	for i, r := range spec.Rules {
		terms[i].Name = hostName(r.Host)
	}
	return terms
}}

// hosts lists the hosts that the Ingress adds routes to. A name may come twice.
func (in *ingress) hosts() []string {
	if len(in.object.Spec.Rules) == 0 && in.defaultPath != nil {
		return []string{model.CatchAll}
	}
	names := make([]string, len(in.rules))
	for i, r := range in.rules {
		names[i] = r.host
	}
	return names
}
