package value

import (
	"net/netip"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Address is an IP address. IPv6 may be in brackets.
var Address = Refine(Text, "IP address", "an IP address", func(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, Not(text, "an IP address")
	}
	return address.Unmap(), nil
})

// Network is a CIDR range or a single address.
var Network = Refine(Text, "networks", "an address or a range such as 192.0.2.0/24", func(text string) (netip.Prefix, error) {
	if address, err := Address.Parse(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, Not(text, "an address or a range")
	}
	// Clients are compared unmapped, so a mapped range would match nobody.
	if network = network.Masked(); network.Addr().Is4In6() {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-96)
	}
	return network, nil
})

// Networks is a list of ranges and addresses.
var Networks = List(Network)

// HeaderName is the name of an HTTP header, or of a cookie.
var HeaderName = Refine(Text, "header name", "a header name such as X-Tenant", func(text string) (string, error) {
	if !httpguts.ValidHeaderFieldName(text) {
		return "", Not(text, "a valid name")
	}
	return text, nil
})

// Reference is "name" or "namespace/name".
var Reference = Refine(Text, "[namespace/]name", "a name or namespace/name", func(text string) (types.NamespacedName, error) {
	namespace, name, qualified := strings.Cut(text, "/")
	if !qualified {
		namespace, name = "", text
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 || qualified && len(validation.IsDNS1123Label(namespace)) > 0 {
		return types.NamespacedName{}, Not(text, "the name of an object")
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
})

// FullReference is "namespace/name".
var FullReference = Refine(Reference, "namespace/name", "namespace/name", func(name types.NamespacedName) (types.NamespacedName, error) {
	if name.Namespace == "" {
		return name, Not(name.Name, "preceded by a namespace")
	}
	return name, nil
})
