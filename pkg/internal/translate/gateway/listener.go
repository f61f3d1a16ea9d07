package gateway

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
)

// listener is an entry of a Gateway or a ListenerSet.
type listener struct {
	gateway *gateway
	// owner is the object that declares it, which is what routes name as their parent.
	owner    translate.Key
	field    finding.Field
	name     gatewayv1.SectionName
	protocol gatewayv1.ProtocolType
	port     provision.Port
	// hostname is empty for any.
	hostname   string
	routeKinds []string
	namespaces namespaces

	// certificates are the Secrets with which it ends TLS.
	certificates []translate.Key
	clients      clientValidation

	// A listener is served unless it is rejected, has a conflict or lacks a certificate.
	rejected, conflict, badCertificate problem
	// badReference may leave it served.
	badReference problem
}

var kindsOfProtocol = map[gatewayv1.ProtocolType][]string{
	gatewayv1.HTTPProtocolType:  {translate.HTTPRoute, translate.GRPCRoute},
	gatewayv1.HTTPSProtocolType: {translate.HTTPRoute, translate.GRPCRoute},
	gatewayv1.TLSProtocolType:   {translate.TLSRoute},
	gatewayv1.TCPProtocolType:   {translate.TCPRoute},
	gatewayv1.UDPProtocolType:   {translate.UDPRoute},
}

// proxyPorts are those of a proxy's health checks and diagnostics.
var proxyPorts = []uint16{10246, 10254}

func (g *gateway) addListener(c *translate.Context, owner translate.Key, index int, spec gatewayv1.Listener) {
	l := &listener{
		gateway: g, owner: owner, field: finding.Field("spec.listeners").Index(index), name: spec.Name, protocol: spec.Protocol,
		port: provision.Port{Protocol: corev1.ProtocolTCP},
	}
	g.listeners = append(g.listeners, l)
	if l.protocol == gatewayv1.UDPProtocolType {
		l.port.Protocol = corev1.ProtocolUDP
	}
	if l.protocol != gatewayv1.UDPProtocolType && l.protocol != gatewayv1.TCPProtocolType {
		l.hostname = strings.ToLower(string(ptr.Deref(spec.Hostname, "")))
	}
	if 0 < spec.Port && spec.Port <= math.MaxUint16 {
		l.port.Number = uint16(spec.Port)
	}
	l.readAllowedRoutes(ptr.Deref(spec.AllowedRoutes, gatewayv1.AllowedRoutes{}))

	switch {
	case kindsOfProtocol[l.protocol] == nil:
		l.rejected = invalid(gatewayv1.ListenerReasonUnsupportedProtocol, l.field.Child("protocol"), "use HTTP, HTTPS, TLS, TCP or UDP", "the protocol %q is not supported", l.protocol)
	case !l.portAvailable(c.Options()):
		l.rejected = invalid(gatewayv1.ListenerReasonPortUnavailable, l.field.Child("port"), "choose another port", "the proxy cannot give port %d to %s", spec.Port, l.protocol)
	case l.hostname != "" && !validHostname(l.hostname):
		l.rejected = invalid(gatewayv1.ListenerReasonUnsupportedValue, l.field.Child("hostname"), "write a DNS name, with * only as its first label", "%q is not a host name", l.hostname)
	case l.secure():
		l.readTLS(c, spec.TLS)
	}
}

func (l *listener) secure() bool {
	return l.protocol == gatewayv1.HTTPSProtocolType || l.protocol == gatewayv1.TLSProtocolType
}

func (l *listener) portAvailable(flags *translate.Options) bool {
	port := l.port.Number
	switch {
	case port == 0:
		return false
	case l.port.Protocol == corev1.ProtocolUDP:
		return true
	case l.gateway.group != "":
		return !slices.Contains(proxyPorts, port)
	}
	switch ingressListener(flags, port) {
	case "http":
		return l.protocol == gatewayv1.HTTPProtocolType
	case "https":
		return l.protocol == gatewayv1.HTTPSProtocolType || l.protocol == gatewayv1.TLSProtocolType && flags.EnableSSLPassthrough
	}
	return !slices.Contains(flags.ReservedPorts, port) && !slices.Contains(proxyPorts, port)
}

// ingressListener names the listener of the Ingress proxies that a port means there, if any.
func ingressListener(flags *translate.Options, port uint16) string {
	switch port {
	case 80, flags.HTTPPort:
		return "http"
	case 443, flags.HTTPSPort:
		return "https"
	}
	return ""
}

func (l *listener) readAllowedRoutes(allowed gatewayv1.AllowedRoutes) {
	field := l.field.Child("allowedRoutes")
	from := ptr.Deref(allowed.Namespaces, gatewayv1.RouteNamespaces{})
	var err error
	if l.namespaces, err = chooseNamespaces(ptr.Deref(from.From, gatewayv1.NamespacesFromSame), l.owner.Namespace, from.Selector); err != nil {
		l.rejected = invalid(gatewayv1.ListenerReasonUnsupportedValue, field.Child("namespaces").Child("selector"), "correct it", "the selector is bad: %v", err)
	}

	possible := kindsOfProtocol[l.protocol]
	if len(allowed.Kinds) == 0 {
		l.routeKinds = possible
	}
	for i, kind := range allowed.Kinds {
		switch name := string(kind.Kind); {
		case ptr.Deref(kind.Group, gatewayv1.GroupName) != gatewayv1.GroupName || !slices.Contains(possible, name):
			l.badReference = invalid(gatewayv1.ListenerReasonInvalidRouteKinds, field.Child("kinds").Index(i), "remove it", "a listener of protocol %s cannot take a %s", l.protocol, name)
		case !slices.Contains(l.routeKinds, name):
			l.routeKinds = append(l.routeKinds, name)
		}
	}
}

// admits reports whether allowedRoutes lets a route attach.
func (l *listener) admits(c *translate.Context, route translate.Key) bool {
	return slices.Contains(l.routeKinds, route.Kind) && l.namespaces.include(c, route.Namespace)
}

// markConflicts sets aside the listeners that a client could not tell apart.
// One that loses to an earlier object's takes no other with it. Of the rest,
// two of one object both lose.
func markConflicts(listeners []*listener) {
	byPort := map[provision.Port][]*listener{}
	for _, l := range listeners {
		if l.rejected.reason == string(gatewayv1.ListenerReasonUnsupportedProtocol) {
			continue
		}
		for _, earlier := range byPort[l.port] {
			if l.conflict.none() && earlier.owner != l.owner && earlier.conflict.none() {
				l.conflict = l.conflictWith(earlier)
			}
		}
		if !l.conflict.none() {
			continue
		}
		for _, earlier := range byPort[l.port] {
			if conflict := l.conflictWith(earlier); earlier.owner == l.owner && !conflict.none() {
				l.conflict, earlier.conflict = conflict, earlier.conflictWith(l)
			}
		}
		byPort[l.port] = append(byPort[l.port], l)
	}
}

func (l *listener) conflictWith(other *listener) problem {
	switch {
	case l.protocol != other.protocol && (!l.secure() || !other.secure()):
		return invalid(gatewayv1.ListenerReasonProtocolConflict, l.field, "choose another port",
			"the listener %s of %s has port %d for %s", other.name, other.owner, l.port.Number, other.protocol)
	case l.hostname == other.hostname:
		return invalid(gatewayv1.ListenerReasonHostnameConflict, l.field, "choose another host name or port",
			"the listener %s of %s has the same host name on port %d", other.name, other.owner, l.port.Number)
	}
	return problem{}
}
