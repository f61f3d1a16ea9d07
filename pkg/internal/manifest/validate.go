package manifest

import (
	"net/netip"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// validateIngress warns of what the API server would refuse, and translation
// therefore takes for granted. These mistakes can still be read as written.
func validateIngress(key translate.Key, ingress *networkingv1.Ingress) []finding.Finding {
	v := validation{key: key}
	spec := &ingress.Spec
	v.require(len(spec.Rules) > 0 || spec.DefaultBackend != nil, "spec", "has neither rules nor a defaultBackend", "add one")
	if spec.DefaultBackend != nil {
		v.backend(spec.DefaultBackend, "spec.defaultBackend")
	}
	for i, rule := range spec.Rules {
		field := finding.Field("spec.rules").Index(i)
		v.require(rule.Host == "" || isHostName(rule.Host), field.Child("host"), "is not a DNS name",
			"write it in lower case, with no scheme, port or path; leave it out to match any host")
		if rule.HTTP == nil {
			continue
		}
		for j, path := range rule.HTTP.Paths {
			v.path(&path, field.Child("http.paths").Index(j))
		}
	}
	return v.findings
}

type validation struct {
	key      translate.Key
	findings []finding.Finding
}

func (v *validation) require(holds bool, field finding.Field, message, fix string) {
	if !holds {
		v.findings = append(v.findings, finding.Finding{
			Object: v.key, Field: field, Severity: finding.Warning,
			Message: message + ", so the API server would refuse this Ingress", Fix: fix,
		})
	}
}

func (v *validation) path(path *networkingv1.HTTPIngressPath, field finding.Field) {
	const pathTypes = "write Prefix, Exact or ImplementationSpecific"
	switch {
	case path.PathType == nil:
		v.require(false, field.Child("pathType"), "is missing", pathTypes)
	case *path.PathType == networkingv1.PathTypeImplementationSpecific && path.Path == "":
	case *path.PathType == networkingv1.PathTypeImplementationSpecific, *path.PathType == networkingv1.PathTypePrefix, *path.PathType == networkingv1.PathTypeExact:
		v.require(strings.HasPrefix(path.Path, "/"), field.Child("path"), "does not start with a slash", "add one")
	default:
		v.require(false, field.Child("pathType"), "is not a path type", pathTypes)
	}
	v.backend(&path.Backend, field.Child("backend"))
}

func (v *validation) backend(backend *networkingv1.IngressBackend, field finding.Field) {
	service := backend.Service
	v.require(service != nil && service.Name != "" || backend.Resource != nil, field, "names no Service", "add service.name")
	if service != nil {
		v.require((service.Port.Name == "") != (service.Port.Number == 0), field.Child("service.port"),
			"needs either a number or a name", "give one of the two")
	}
}

func isHostName(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	return notAddress != nil && len(k8svalidation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) == 0
}
