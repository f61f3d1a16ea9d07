package nginx

import (
	"net/netip"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	bindAddresses = &option[[]netip.Addr]{
		name: "bind-address", in: configMap, kind: value.List(value.Address),
		doc: "The addresses that the traffic ports bind. A family that has none here binds all of its own.",
	}
	bindIPv4 = &option[netip.Addr]{
		name: "bind-address-ipv4", in: configMap, kind: value.Address,
		doc: "One IPv4 address to bind, in place of those in `bind-address`.",
	}
	bindIPv6 = &option[netip.Addr]{
		name: "bind-address-ipv6", in: configMap, kind: value.Address,
		doc: "The same for IPv6.",
	}
	disableIPv6 = &option[bool]{
		name: "disable-ipv6", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Binds no IPv6 address.",
	}
	useProxyProtocol = &option[bool]{
		name: "use-proxy-protocol", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Requires a PROXY header, version 1 or 2, on the HTTP and HTTPS ports. A destination port of 443 in it makes the scheme https.",
	}
	proxyHeaderTimeout = &option[time.Duration]{
		name: "proxy-protocol-header-timeout", in: configMap, kind: value.GoDuration, fallback: "5s",
		doc: "How long the HTTPS port waits for that header, with `--enable-ssl-passthrough`. Otherwise `client-header-timeout` applies.",
	}
)

var listenersFeature = feature{
	title:   "Listeners",
	options: []declaration{bindAddresses, bindIPv4, bindIPv6, disableIPv6, useProxyProtocol, proxyHeaderTimeout},
	settings: func(s *settings) {
		plain := model.Listener{
			Name: "http", Protocol: model.ListenHTTP, Port: s.flags().HTTPPort,
			Addresses: s.listenAddresses(), ProxyProtocol: useProxyProtocol.get(s), HostSet: hostSet,
		}
		secure := plain
		secure.Name, secure.Protocol, secure.Port, secure.PublicPort = "https", model.ListenHTTPS, s.flags().HTTPSPort, 443
		secure.HTTP3 = s.flags().HTTP3
		if s.flags().EnableSSLPassthrough {
			secure.Passthrough, secure.ProxyHeaderTimeout = true, proxyHeaderTimeout.get(s)
		}
		s.c.Publish(&plain)
		s.c.Publish(&secure)
	},
}

// listenAddresses returns what every listener binds. None is all.
func (s step) listenAddresses() []netip.Addr {
	if address := s.flags().Address; address.IsValid() {
		return []netip.Addr{address}
	}
	family := func(only *option[netip.Addr], all netip.Addr) []netip.Addr {
		addresses := bindAddresses.get(s.config)
		if address, set := only.lookup(s.config); set {
			addresses = []netip.Addr{address}
		}
		addresses = slices.DeleteFunc(slices.Clone(addresses), func(a netip.Addr) bool { return a.Is4() != all.Is4() })
		if len(addresses) == 0 {
			return []netip.Addr{all}
		}
		return addresses
	}
	addresses := family(bindIPv4, netip.IPv4Unspecified())
	if disableIPv6.get(s.config) {
		return addresses
	}
	addresses = append(addresses, family(bindIPv6, netip.IPv6Unspecified())...)
	if !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !a.IsUnspecified() }) {
		return nil
	}
	return addresses
}
