package manifest

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/spelling"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Kind is a kind of object that Lintel reads.
type Kind struct {
	Group string
	// Versions have the same fields, and are all read as the first.
	Versions      []string
	ClusterScoped bool
	// Resource is the name in the API of a kind that a CRD defines, and else empty.
	Resource string
	New      func() translate.Object
}

func kindOf[T any, P interface {
	*T
	translate.Object
}](group, resource string, versions ...string) Kind {
	return Kind{Group: group, Resource: resource, Versions: versions, New: func() translate.Object { return P(new(T)) }}
}

func clusterScoped(k Kind) Kind {
	k.ClusterScoped = true
	return k
}

// Kinds are keyed by their names. Nobody may change them.
var Kinds = map[string]Kind{
	translate.Ingress:       kindOf[networkingv1.Ingress](networkingv1.GroupName, "", "v1"),
	translate.IngressClass:  clusterScoped(kindOf[networkingv1.IngressClass](networkingv1.GroupName, "", "v1")),
	translate.EndpointSlice: kindOf[discoveryv1.EndpointSlice](discoveryv1.GroupName, "", "v1"),
	translate.Service:       kindOf[corev1.Service]("", "", "v1"),
	translate.Secret:        kindOf[corev1.Secret]("", "", "v1"),
	translate.ConfigMap:     kindOf[corev1.ConfigMap]("", "", "v1"),
	translate.Namespace:     clusterScoped(kindOf[corev1.Namespace]("", "", "v1")),
	"Endpoints":             kindOf[endpoints]("", "", "v1"),

	translate.GatewayClass:     clusterScoped(kindOf[gatewayv1.GatewayClass](gatewayv1.GroupName, "gatewayclasses", "v1", "v1beta1")),
	translate.Gateway:          kindOf[gatewayv1.Gateway](gatewayv1.GroupName, "gateways", "v1", "v1beta1"),
	translate.ListenerSet:      kindOf[gatewayv1.ListenerSet](gatewayv1.GroupName, "listenersets", "v1"),
	translate.HTTPRoute:        kindOf[gatewayv1.HTTPRoute](gatewayv1.GroupName, "httproutes", "v1", "v1beta1"),
	translate.GRPCRoute:        kindOf[gatewayv1.GRPCRoute](gatewayv1.GroupName, "grpcroutes", "v1"),
	translate.TLSRoute:         kindOf[gatewayv1.TLSRoute](gatewayv1.GroupName, "tlsroutes", "v1", "v1alpha3", "v1alpha2"),
	translate.TCPRoute:         kindOf[gatewayv1.TCPRoute](gatewayv1.GroupName, "tcproutes", "v1", "v1alpha2"),
	translate.UDPRoute:         kindOf[gatewayv1.UDPRoute](gatewayv1.GroupName, "udproutes", "v1", "v1alpha2"),
	translate.ReferenceGrant:   kindOf[gatewayv1.ReferenceGrant](gatewayv1.GroupName, "referencegrants", "v1", "v1beta1"),
	translate.BackendTLSPolicy: kindOf[gatewayv1.BackendTLSPolicy](gatewayv1.GroupName, "backendtlspolicies", "v1", "v1alpha3"),
	translate.RoutePolicy:      kindOf[edgev1alpha1.RoutePolicy](edgev1alpha1.SchemeGroupVersion.Group, "routepolicies", "v1alpha1"),
}

func (k Kind) apiVersion(version string) string { return strings.TrimPrefix(k.Group+"/"+version, "/") }

func (k Kind) servedIn(apiVersion string) bool {
	return slices.ContainsFunc(k.Versions, func(version string) bool { return k.apiVersion(version) == apiVersion })
}

var groups = []string{networkingv1.GroupName, discoveryv1.GroupName, gatewayv1.GroupName, edgev1alpha1.SchemeGroupVersion.Group}

// ourGroup reports whether an API group is one that has, or had, our kinds, or
// is a misspelling of one. Other projects have kinds named Service, Ingress and Gateway too.
func ourGroup(apiVersion string) bool {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped || !strings.Contains(group, ".") || slices.Contains(groups, group) {
		return true
	}
	_, near := spelling.Closest(group, slices.Values(groups))
	return near && !strings.HasSuffix(group, ".x-k8s.io")
}
