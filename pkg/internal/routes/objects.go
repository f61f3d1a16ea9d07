package routes

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

// Objects lists the objects that define routes or listeners, in order. Each is either claimed, or another controller's.
func Objects(source translate.Source) []translate.Key {
	var keys []translate.Key
	for _, kind := range []string{
		translate.Ingress, translate.Gateway, translate.ListenerSet,
		translate.HTTPRoute, translate.GRPCRoute, translate.TLSRoute, translate.TCPRoute, translate.UDPRoute,
	} {
		keys = append(keys, source.Keys(kind)...)
	}
	slices.SortFunc(keys, translate.Key.Compare)
	return keys
}

// WhyUnclaimed explains why one of Objects is not ours, and how to make it so.
func WhyUnclaimed(source translate.Source, key translate.Key, options translate.Options) (reason, fix string) {
	if options.WatchNamespace != "" && key.Namespace != options.WatchNamespace {
		return "it is outside the watched namespace", "change --watch-namespace"
	}
	object, _ := source.Get(key) // Objects lists only what exists.
	switch o := object.(type) {
	case *networkingv1.Ingress:
		switch class := ptr.Deref(o.Spec.IngressClassName, o.Annotations["kubernetes.io/ingress.class"]); {
		case class == "":
			return "it names no class", "set spec.ingressClassName, or give --watch-ingress-without-class"
		case class == options.IngressClass && options.NamespaceSelector != nil:
			return "its namespace does not match the selector", "change --watch-namespace-selector"
		default:
			return fmt.Sprintf("its class %q is not the controller's", class), "if it should be, give --ingress-class or --controller-class"
		}
	case *gatewayv1.Gateway:
		return fmt.Sprintf("its class %q is not Lintel's", o.Spec.GatewayClassName), "if it should be, write gatewayClassName: lintel"
	default:
		return "none of its parents is a Gateway of Lintel's", "if one should be, check the parent's name and namespace"
	}
}
