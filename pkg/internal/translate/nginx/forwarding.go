package nginx

import (
	"net/netip"

	"lintel.dev/lintel/pkg/internal/filter/forwarded"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	useForwardedHeaders = &option[bool]{
		name: "use-forwarded-headers", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Believes `X-Forwarded-For` from the peers in `proxy-real-ip-cidr`, and `X-Forwarded-Proto`, `-Host` and `-Port` from anyone. Routing still goes by `Host`.",
	}
	enableRealIP = &option[bool]{
		name: "enable-real-ip", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Believes the client's address from those peers, and nothing else.",
	}
	trustedPeers = &option[[]netip.Prefix]{
		name: "proxy-real-ip-cidr", in: configMap, kind: value.Networks, fallback: "0.0.0.0/0", onError: closeRoutes,
		doc: "The peers that may name the client's address, in a header or by the PROXY protocol.",
	}
	forwardedForHeader = &option[string]{
		name: "forwarded-for-header", in: configMap, kind: value.HeaderName, fallback: "X-Forwarded-For",
		doc: "The header that names the client's address. It is copied to `X-Original-Forwarded-For`.",
	}
	forwardedHostHeader = &option[string]{
		name: "forwarded-host-header", in: configMap, kind: value.HeaderName, fallback: "X-Forwarded-Host",
		doc: "The header that is copied to `X-Original-Forwarded-Host`.",
	}
	proxyProtocolForHeader = &option[string]{
		name: "forwarded-for-proxy-protocol-header", in: configMap, kind: value.HeaderName, fallback: "X-Forwarded-For-Proxy-Protocol",
		doc: "With both the PROXY protocol and forwarded headers on, backends also get the client's address in this header.",
	}
	computeFullForwardedFor = &option[bool]{
		name: "compute-full-forwarded-for", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Appends the peer to the incoming `X-Forwarded-For`, which is otherwise replaced. It needs `use-forwarded-headers`.",
	}
	addOriginalURI = &option[bool]{
		name: "proxy-add-original-uri-header", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Sends backends the client's target as `X-Original-URI`.",
	}
	generateRequestID = &option[bool]{
		name: "generate-request-id", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Gives a request an `X-Request-ID` if it brought none.",
	}
)

var forwardingFeature = feature{
	title: "Forwarded headers",
	options: []declaration{
		useForwardedHeaders, enableRealIP, trustedPeers, forwardedForHeader, forwardedHostHeader,
		proxyProtocolForHeader, computeFullForwardedFor, addOriginalURI, generateRequestID,
	},
	settings: configureTrust,
	route: func(r *route) {
		r.filters.add(forwardedHeaders(r.config))
		if useForwardedHeaders.get(r) && useProxyProtocol.get(r) {
			r.setRequestHeader(proxyProtocolForHeader.get(r), model.Template{{Variable: "remote_addr"}})
		}
	},
}

func configureTrust(s *settings) {
	s.out.NoRequestID = !generateRequestID.get(s)
	trust := &s.out.Trust
	trust.Forwarded = useForwardedHeaders.get(s)
	if trust.Forwarded || enableRealIP.get(s) && !useProxyProtocol.get(s) {
		trust.AddressHeader = forwardedForHeader.get(s)
	}
	if trust.AddressHeader != "" || useProxyProtocol.get(s) {
		trust.Peers = trustedPeers.get(s)
	}
	if _, narrowed := trustedPeers.lookup(s); trust.AddressHeader != "" && !narrowed {
		cause := enableRealIP
		if trust.Forwarded {
			cause = useForwardedHeaders
		}
		s.report(cause.on(s).warning("any client can name its own address, and so pass address lists and rate limits",
			"set "+trustedPeers.name+" to the addresses of your load balancers"))
	}
	if computeFullForwardedFor.get(s) && !trust.Forwarded {
		s.report(computeFullForwardedFor.on(s).warning("it has no effect without "+useForwardedHeaders.name, "set that too, or remove this"))
	}
}

func forwardedHeaders(cfg *config) forwarded.Config {
	return forwarded.Config{
		AppendFor:   computeFullForwardedFor.get(cfg) && useForwardedHeaders.get(cfg),
		OriginalURI: addOriginalURI.get(cfg),
		ForHeader:   forwardedForHeader.override(cfg),
		HostHeader:  forwardedHostHeader.override(cfg),
	}
}
