package gateway

import (
	"cmp"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
)

// gateway is a Gateway of ours with its ListenerSets. Nobody may change it.
type gateway struct {
	key    translate.Key
	object *gatewayv1.Gateway
	// group is empty if it shares the Ingress proxies.
	group      string
	parameters provision.Parameters
	addresses  []netip.Addr
	// listeners are its own and then those of its sets, in order of precedence.
	listeners []*listener
	// sets are the ListenerSets that it allows.
	sets []*gatewayv1.ListenerSet
	// clientCertificate is the Secret that it shows to backends, if any.
	clientCertificate translate.Key

	// rejected keeps all of it from being served.
	rejected, badAddress, badClientCertificate problem
}

func (g *gateway) name() types.NamespacedName {
	return types.NamespacedName{Namespace: g.key.Namespace, Name: g.key.Name}
}

// listenersOf returns those that a Gateway or ListenerSet declares.
func (g *gateway) listenersOf(owner translate.Key) []*listener {
	return slices.DeleteFunc(slices.Clone(g.listeners), func(l *listener) bool { return l.owner != owner })
}

// gatewayUnit reads a Gateway. Its result is nil unless that is ours.
type gatewayUnit translate.Key

func (u gatewayUnit) Translate(c *translate.Context) *gateway {
	key := translate.Key(u)
	object, err := translate.Get[*gatewayv1.Gateway](c, key)
	if err != nil {
		return nil
	}
	cl := translate.Read(c, classUnit(object.Spec.GatewayClassName))
	if cl == nil {
		return nil
	}
	g := &gateway{key: key, object: object, parameters: cl.parameters}
	if !cl.parameters.Shared && !c.Options().ShareGateways {
		g.group = provision.Group(g.name())
	}
	g.readParameters(c, cl)
	g.readAddresses(c)
	if tls := object.Spec.TLS; tls != nil && tls.Backend != nil && tls.Backend.ClientCertificateRef != nil {
		g.clientCertificate, g.badClientCertificate = readKeyPair(c, key, *tls.Backend.ClientCertificateRef,
			"spec.tls.backend.clientCertificateRef", string(gatewayv1.GatewayReasonInvalidClientCertificateRef))
	}
	if scope := object.Spec.DefaultScope; scope != "" && scope != gatewayv1.GatewayDefaultScopeNone {
		reporterOf(c, key, object).warn("spec.defaultScope", "default Gateways are not supported, so only routes that name this one attach", "give each route a parentRef")
	}

	for i := range object.Spec.Listeners {
		g.addListener(c, key, i, object.Spec.Listeners[i])
	}
	g.addSets(c)
	markConflicts(g.listeners)
	return g
}

func (g *gateway) readParameters(c *translate.Context, cl *class) {
	infrastructure := g.object.Spec.Infrastructure
	switch {
	case !cl.rejected.none():
		g.rejected = unresolved(gatewayv1.GatewayReasonInvalidParameters, "spec.gatewayClassName", "correct the class's parameters",
			"its class is not accepted: %s", cl.rejected.message)
	case infrastructure != nil && infrastructure.ParametersRef != nil:
		ref := infrastructure.ParametersRef
		from := refer(&ref.Group, &ref.Kind, nil, gatewayv1.ObjectName(ref.Name), core("", g.key.Namespace))
		g.parameters, g.rejected = readParameters(c, from, "spec.infrastructure.parametersRef", cl.parameters.ForGateway)
	}
	if infrastructure != nil && len(infrastructure.Labels)+len(infrastructure.Annotations) > 0 && cl.parameters.Shared {
		reporterOf(c, g.key, g.object).warn("spec.infrastructure", "it has no effect, since the class shares the Ingress proxies", "remove it, or use another class")
	}
}

func (g *gateway) readAddresses(c *translate.Context) {
	for i, wanted := range g.object.Spec.Addresses {
		field := finding.Field("spec.addresses").Index(i)
		address, err := netip.ParseAddr(wanted.Value)
		switch kind := ptr.Deref(wanted.Type, gatewayv1.IPAddressType); {
		case kind != gatewayv1.IPAddressType:
			g.rejected = cmp.Or(g.rejected, invalid(gatewayv1.GatewayReasonUnsupportedAddress, field, "use the type IPAddress", "an address of type %s is not supported", kind))
		case wanted.Value == "" || c.Options().ShareGateways:
		case err != nil:
			g.badAddress = invalid(gatewayv1.GatewayReasonAddressNotUsable, field, "correct it", "%q is not an IP address", wanted.Value)
		case g.group == "":
			g.badAddress = invalid(gatewayv1.GatewayReasonAddressNotUsable, field, "remove it, or use another class", "the class shares the address of the Ingress proxies")
		default:
			g.addresses = append(g.addresses, address)
		}
	}
}

// parentOf returns the Gateway that a ListenerSet names, or false if it names something else.
func parentOf(set *gatewayv1.ListenerSet) (translate.Key, bool) {
	ref := set.Spec.ParentRef
	parent := refer(ref.Group, ref.Kind, ref.Namespace, ref.Name, gatewayIn(set.Namespace))
	return parent.Key, parent.group == gatewayv1.GroupName && parent.Kind == translate.Gateway
}

var setsByGateway = &translate.Index{Kind: translate.ListenerSet, Terms: func(object translate.Object) []translate.Term {
	if parent, isGateway := parentOf(object.(*gatewayv1.ListenerSet)); isGateway {
		return []translate.Term{termOf(parent, "")}
	}
	return nil
}}

func (g *gateway) addSets(c *translate.Context) {
	allowed := g.object.Spec.AllowedListeners
	if allowed == nil || allowed.Namespaces == nil {
		return
	}
	from, err := chooseNamespaces(ptr.Deref(allowed.Namespaces.From, gatewayv1.NamespacesFromNone), g.key.Namespace, allowed.Namespaces.Selector)
	if err != nil {
		reporterOf(c, g.key, g.object).warn("spec.allowedListeners.namespaces.selector", "it selects nothing: "+err.Error(), "correct it")
	}
	for _, set := range objectsUnder[*gatewayv1.ListenerSet](c, setsByGateway, termOf(g.key, "")) {
		if from.include(c, set.Namespace) {
			g.sets = append(g.sets, set)
			for i, entry := range set.Spec.Listeners {
				g.addListener(c, setKey(set), i, gatewayv1.Listener(entry))
			}
		}
	}
}

func setKey(set *gatewayv1.ListenerSet) translate.Key {
	return translate.Key{Kind: translate.ListenerSet, Namespace: set.Namespace, Name: set.Name}
}

// gatewayOf returns our Gateway that is, or is extended by, an object. Otherwise it is nil.
func gatewayOf(c *translate.Context, key translate.Key) *gateway {
	if key.Kind == translate.ListenerSet {
		set, err := translate.Get[*gatewayv1.ListenerSet](c, key)
		if err != nil {
			return nil
		}
		var isGateway bool
		if key, isGateway = parentOf(set); !isGateway {
			return nil
		}
	}
	return translate.Read(c, gatewayUnit(key))
}
