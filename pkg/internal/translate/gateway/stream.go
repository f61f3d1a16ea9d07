package gateway

import (
	"net/http"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// The silences that end a session. A UDP client never says that it has finished, so its time is short.
const (
	connectionIdleTimeout = time.Hour
	datagramIdleTimeout   = time.Minute
)

// streamOf returns where a TCP or UDP listener, or one name on a TLS listener, relays to.
// The first route takes all. With none, a listener refuses its sessions and a name has no stream.
func streamOf(c *translate.Context, l *listener, name string) *model.Stream {
	stream := &model.Stream{IdleTimeout: connectionIdleTimeout, Retry: model.Retry{OnError: true, OnTimeout: true, Tries: usualTries}}
	if l.protocol == gatewayv1.UDPProtocolType {
		stream.IdleTimeout = datagramIdleTimeout
	}
	routes := routesFor(c, l, name)
	if len(routes) == 0 {
		if l.protocol == gatewayv1.TLSProtocolType {
			return nil
		}
		return stream
	}
	winner := routes[0]
	for _, rt := range routes[1:] {
		reporter{c: c, key: rt.key}.warn("spec.parentRefs",
			winner.key.String()+" comes first on the listener "+string(l.name)+", and takes the traffic that both match", "attach one of the two elsewhere")
	}
	for i, r := range winner.rules {
		if i == 0 {
			stream.Origin = winner.origin(r, r.field)
		}
		for _, backend := range r.backends {
			stream.Backends = append(stream.Backends, streamBackend(reporter{c: c, key: winner.key}, l, r, backend))
		}
	}
	return stream
}

func streamBackend(r reporter, l *listener, in *rule, backend backendRef) model.RouteBackend {
	if backend.tls != nil && len(l.certificates) > 0 {
		// Sending it in the clear would defeat the policy.
		r.report(unsupported(in.field, "pass TLS through, or remove the policy",
			"a session whose TLS was ended cannot be encrypted again for %s", backend.tls.key), finding.Closed)
		backend.broken = true
	}
	if backend.broken {
		return model.RouteBackend{Status: http.StatusInternalServerError, Weight: backend.weight}
	}
	return model.RouteBackend{Name: useBackend(r.c, backendUnit{group: l.gateway.group, servicePort: backend.servicePort}), Weight: backend.weight}
}
