package nginx

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
	"lintel.dev/lintel/pkg/internal/translate/service"
)

// findTarget returns the port that a rule means, or why it cannot be used.
func findTarget(c *translate.Context, wanted servicePort, protocol corev1.Protocol) (service.Target, error) {
	object, err := translate.Get[*corev1.Service](c, wanted.key())
	if err != nil {
		return service.Target{}, &referenceError{wanted.key(), err}
	}
	port, found := findPort(object, wanted.port, protocol)
	if object.Spec.Type == corev1.ServiceTypeExternalName {
		if number, err := value.Port.Parse(wanted.port); !found && err == nil {
			port, found = corev1.ServicePort{Port: int32(number)}, true
		}
		if err := checkExternalName(object.Spec.ExternalName, c.Options()); err != nil {
			return service.Target{}, &referenceError{wanted.key(), err}
		}
	}
	if !found {
		return service.Target{}, &referenceError{wanted.key(), &value.Error{
			Message: strings.TrimSpace(fmt.Sprintf("it has no %s port %s", protocol, wanted.port)),
			Fix:     "name one of its ports",
		}}
	}
	return service.Target{Service: object, Port: port}, nil
}

// findPort takes the first port whose number, name or target port is the one wanted.
func findPort(object *corev1.Service, wanted string, protocol corev1.Protocol) (corev1.ServicePort, bool) {
	for _, port := range object.Spec.Ports {
		named := wanted == "" || wanted == port.Name || wanted == portText(port.Port) || wanted == port.TargetPort.String()
		if named && cmp.Or(port.Protocol, corev1.ProtocolTCP) == protocol {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

func checkExternalName(name string, flags *translate.Options) error {
	address, err := netip.ParseAddr(name)
	switch address = address.Unmap(); {
	case flags.DisableExternalName:
		return &value.Error{Message: "the controller runs with --disable-svc-external-name", Fix: "use a Service with endpoints"}
	case err != nil && len(validation.IsDNS1123Subdomain(strings.TrimSuffix(name, "."))) > 0:
		return value.Not(name, "a host name")
	case !flags.AllowLocalTargets && (name == "localhost" || address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsUnspecified()):
		return &value.Error{Message: "its external name is local to the proxy", Fix: "name a host outside the proxy's pod and node"}
	}
	return nil
}

// checkService reports a backend that leads nowhere, and returns whether its Service exists.
func checkService(s step, in *ingress, p *rulePath) bool {
	field := p.field
	if p != in.defaultPath {
		field = field.Child("backend")
	}
	at, wanted := in.at(field.Child("service")), p.service.port
	t, err := findTarget(s.c, p.service, corev1.ProtocolTCP)
	if err != nil {
		s.report(because(at.failed(err), "this backend has no endpoints"))
	} else if wanted != t.Port.Name && wanted != portText(t.Port.Port) {
		s.report(at.note(fmt.Sprintf("%s is taken for the Service's port %d, whose targetPort it is", wanted, t.Port.Port)))
	}
	return !isMissing(err)
}

func (u backendUnit) findEndpoints(c *translate.Context, out *model.Backend, clusterIP bool) {
	protocol := corev1.ProtocolTCP
	if u.purpose == forUDP {
		protocol = corev1.ProtocolUDP
	}
	t, err := findTarget(c, u.service, protocol)
	if err != nil {
		return
	}
	if ip := t.Service.Spec.ClusterIP; clusterIP && ip != "" && ip != corev1.ClusterIPNone {
		out.Endpoints = []string{net.JoinHostPort(ip, portText(t.Port.Port))}
		t.Mesh(c, out)
		return
	}
	t.Fill(c, out)
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
