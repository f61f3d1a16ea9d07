package service

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// AdmitAnnotation, on a Service, asks for the Linkerd policy that admits the proxies to its routed ports.
const AdmitAnnotation = "trust.lintel.dev/admit-edge"

// Mesh records what a service mesh needs to know of a backend.
func (t Target) Mesh(c *translate.Context, backend *model.Backend) {
	if t.Port.Protocol == corev1.ProtocolUDP {
		return
	}
	spec := &t.Service.Spec
	if spec.Type != corev1.ServiceTypeExternalName && spec.ClusterIP != corev1.ClusterIPNone {
		backend.Service = hostPort(t.Service.Name+"."+t.Service.Namespace, t.Port.Port)
	}

	key := translate.Key{Kind: translate.Service, Namespace: t.Service.Namespace, Name: t.Service.Name}
	warn := func(message, fix string) {
		c.Report(finding.Finding{Object: key, Field: finding.Annotation(AdmitAnnotation), Severity: finding.Warning, Message: message, Fix: fix})
	}
	switch value, set := t.Service.Annotations[AdmitAnnotation]; {
	case !set || value == "false":
	case value != "true":
		warn(fmt.Sprintf("%.40q is not a boolean, so no policy is kept", value), `write "true" or "false"`)
	case len(spec.Selector) == 0 || spec.Type == corev1.ServiceTypeExternalName:
		warn("the Service selects no pods, so no policy is kept", "give it a spec.selector, or write the Server yourself")
	default:
		port := t.Port.TargetPort
		if port.StrVal == "" {
			port = intstr.FromInt32(t.targetNumber())
		}
		c.Reach(translate.MeshPort{Group: backend.Group, Service: key, Selector: spec.Selector, Port: port})
	}
}
