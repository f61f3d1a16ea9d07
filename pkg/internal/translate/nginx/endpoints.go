package nginx

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// target is a port of a Service that was found.
type target struct {
	service *corev1.Service
	port    corev1.ServicePort
}

// findTarget returns the port that a rule means, or why it cannot be used.
func findTarget(c *translate.Context, wanted servicePort, protocol corev1.Protocol) (target, error) {
	service, err := translate.Get[*corev1.Service](c, wanted.key())
	if err != nil {
		return target{}, &referenceError{wanted.key(), err}
	}
	port, found := findPort(service, wanted.port, protocol)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		if number, err := value.Port.Parse(wanted.port); !found && err == nil {
			port, found = corev1.ServicePort{Port: int32(number)}, true
		}
		if err := checkExternalName(service.Spec.ExternalName, c.Options()); err != nil {
			return target{}, &referenceError{wanted.key(), err}
		}
	}
	if !found {
		return target{}, &referenceError{wanted.key(), &value.Error{
			Message: strings.TrimSpace(fmt.Sprintf("it has no %s port %s", protocol, wanted.port)),
			Fix:     "name one of its ports",
		}}
	}
	return target{service, port}, nil
}

// findPort takes the first port whose number, name or target port is the one wanted.
func findPort(service *corev1.Service, wanted string, protocol corev1.Protocol) (corev1.ServicePort, bool) {
	for _, port := range service.Spec.Ports {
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
	} else if wanted != t.port.Name && wanted != portText(t.port.Port) {
		s.report(at.note(fmt.Sprintf("%s is taken for the Service's port %d, whose targetPort it is", wanted, t.port.Port)))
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
	switch spec := &t.service.Spec; {
	case spec.Type == corev1.ServiceTypeExternalName:
		out.Endpoints = []string{net.JoinHostPort(spec.ExternalName, portText(t.targetNumber()))}
		out.Tenant = true
	case clusterIP && spec.ClusterIP != "" && spec.ClusterIP != corev1.ClusterIPNone:
		out.Endpoints = []string{net.JoinHostPort(spec.ClusterIP, portText(t.port.Port))}
	default:
		out.Endpoints, out.Zones = t.readyEndpoints(c, protocol)
	}
}

// targetNumber is the target port if that is a number, which defaults to the port itself.
func (t target) targetNumber() int32 { return cmp.Or(t.port.TargetPort.IntVal, t.port.Port) }

// readyEndpoints returns the ready addresses, and those for each zone if all of them are hinted.
func (t target) readyEndpoints(c *translate.Context, protocol corev1.Protocol) (all []string, zones map[string][]string) {
	if c.Options().EnableTopologyAwareRouting && wantsTopology(t.service) {
		zones = map[string][]string{}
	}
	for _, key := range c.Lookup(translate.SlicesByService, translate.Term{Namespace: t.service.Namespace, Name: t.service.Name}) {
		slice, err := translate.Get[*discoveryv1.EndpointSlice](c, key)
		if err != nil {
			continue
		}
		port, found := t.portIn(slice, protocol)
		for _, endpoint := range slice.Endpoints {
			if !found || !ptr.Deref(endpoint.Conditions.Ready, true) {
				continue
			}
			for _, address := range endpoint.Addresses {
				all = append(all, net.JoinHostPort(address, portText(port)))
				zones = addToZones(zones, endpoint.Hints, all[len(all)-1])
			}
		}
	}
	for zone, endpoints := range zones {
		zones[zone] = sortedSet(endpoints)
	}
	return sortedSet(all), zones
}

func (t target) portIn(slice *discoveryv1.EndpointSlice, protocol corev1.Protocol) (int32, bool) {
	for _, port := range slice.Ports {
		named := t.port.Name == "" || t.port.Name == ptr.Deref(port.Name, "")
		if named && port.Port != nil && ptr.Deref(port.Protocol, corev1.ProtocolTCP) == protocol {
			return *port.Port, true
		}
	}
	// A slice that was written by hand often leaves its port unnamed, or out.
	return t.targetNumber(), t.port.TargetPort.StrVal == ""
}

func wantsTopology(service *corev1.Service) bool {
	distribution := ptr.Deref(service.Spec.TrafficDistribution, "")
	return strings.EqualFold(service.Annotations[corev1.AnnotationTopologyMode], "auto") ||
		distribution == "PreferClose" || distribution == corev1.ServiceTrafficDistributionPreferSameZone
}

// addToZones returns nil, for good, at the first endpoint without a hint.
func addToZones(zones map[string][]string, hints *discoveryv1.EndpointHints, endpoint string) map[string][]string {
	if zones == nil || hints == nil || len(hints.ForZones) == 0 {
		return nil
	}
	for _, zone := range hints.ForZones {
		zones[zone.Name] = append(zones[zone.Name], endpoint)
	}
	return zones
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
