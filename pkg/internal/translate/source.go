package translate

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
)

// The kinds that translation reads.
const (
	Ingress       = "Ingress"
	IngressClass  = "IngressClass"
	Service       = "Service"
	EndpointSlice = "EndpointSlice"
	Secret        = "Secret"
	ConfigMap     = "ConfigMap"
	Namespace     = "Namespace"

	GatewayClass     = "GatewayClass"
	Gateway          = "Gateway"
	ListenerSet      = "ListenerSet"
	HTTPRoute        = "HTTPRoute"
	GRPCRoute        = "GRPCRoute"
	TLSRoute         = "TLSRoute"
	TCPRoute         = "TCPRoute"
	UDPRoute         = "UDPRoute"
	ReferenceGrant   = "ReferenceGrant"
	BackendTLSPolicy = "BackendTLSPolicy"

	RoutePolicy = "RoutePolicy"
)

// Key names an object, whether or not it exists.
type Key = finding.Object

// Object is a pointer to a typed API object, such as *corev1.Service. Nobody may change it.
type Object = metav1.Object

// KeyOf returns an object's key, or false for a kind that translation does not read.
func KeyOf(object Object) (Key, bool) {
	key := Key{Namespace: object.GetNamespace(), Name: object.GetName()}
	switch object.(type) {
	case *networkingv1.Ingress:
		key.Kind = Ingress
	case *networkingv1.IngressClass:
		key.Kind, key.Namespace = IngressClass, ""
	case *corev1.Service:
		key.Kind = Service
	case *discoveryv1.EndpointSlice:
		key.Kind = EndpointSlice
	case *corev1.Secret:
		key.Kind = Secret
	case *corev1.ConfigMap:
		key.Kind = ConfigMap
	case *corev1.Namespace:
		key.Kind, key.Namespace = Namespace, ""
	case *gatewayv1.GatewayClass:
		key.Kind, key.Namespace = GatewayClass, ""
	case *gatewayv1.Gateway:
		key.Kind = Gateway
	case *gatewayv1.ListenerSet:
		key.Kind = ListenerSet
	case *gatewayv1.HTTPRoute:
		key.Kind = HTTPRoute
	case *gatewayv1.GRPCRoute:
		key.Kind = GRPCRoute
	case *gatewayv1.TLSRoute:
		key.Kind = TLSRoute
	case *gatewayv1.TCPRoute:
		key.Kind = TCPRoute
	case *gatewayv1.UDPRoute:
		key.Kind = UDPRoute
	case *gatewayv1.ReferenceGrant:
		key.Kind = ReferenceGrant
	case *gatewayv1.BackendTLSPolicy:
		key.Kind = BackendTLSPolicy
	case *edgev1alpha1.RoutePolicy:
		key.Kind = RoutePolicy
	default:
		return Key{}, false
	}
	return key, true
}

var (
	// ErrNotFound means that the object does not exist.
	ErrNotFound = errors.New("not found")
	// ErrPending means that the object has not been fetched yet. Whatever
	// depends on it is held back, and keeps its last published form.
	ErrPending = errors.New("not fetched yet")
)

// Source is all that translation knows of the world.
type Source interface {
	// Get returns an object, ErrNotFound, ErrPending, or the reason why it cannot be read.
	Get(Key) (Object, error)
	// Keys lists the objects of a kind, in any order.
	Keys(kind string) []Key
	// Lookup lists the objects that an index files under a term, in any order.
	Lookup(index *Index, term Term) []Key
}

// Index files the objects of one kind under terms. Its address is its identity.
type Index struct {
	Kind  string
	Terms func(Object) []Term
}

// Term is an entry of an index: a name, with a namespace if it has one.
type Term struct{ Namespace, Name string }

// SlicesByService files EndpointSlices under their Service.
var SlicesByService = &Index{Kind: EndpointSlice, Terms: func(slice Object) []Term {
	return []Term{{slice.GetNamespace(), slice.GetLabels()[discoveryv1.LabelServiceName]}}
}}

// overlay is a source as it would be if one object were written to it.
type overlay struct {
	Source
	key    Key
	object Object
}

func (o overlay) Get(key Key) (Object, error) {
	if key == o.key {
		return o.object, nil
	}
	return o.Source.Get(key)
}

func (o overlay) Keys(kind string) []Key {
	return o.amend(o.Source.Keys(kind), kind == o.key.Kind)
}

func (o overlay) Lookup(index *Index, term Term) []Key {
	return o.amend(o.Source.Lookup(index, term), index.Kind == o.key.Kind && slices.Contains(index.Terms(o.object), term))
}

func (o overlay) amend(keys []Key, member bool) []Key {
	keys = slices.DeleteFunc(keys, func(key Key) bool { return key == o.key })
	if member {
		keys = append(keys, o.key)
	}
	return keys
}
