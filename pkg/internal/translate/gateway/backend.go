package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
	"lintel.dev/lintel/pkg/internal/translate/service"
)

// servicePort is a port of a Service, by its number.
type servicePort struct {
	service  translate.Key
	port     int32
	protocol corev1.Protocol
}

func (s servicePort) find(c *translate.Context) (service.Target, error) {
	object, err := translate.Get[*corev1.Service](c, s.service)
	if err != nil {
		return service.Target{}, err
	}
	i := slices.IndexFunc(object.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port == s.port && cmp.Or(port.Protocol, corev1.ProtocolTCP) == s.protocol
	})
	switch {
	case object.Spec.Type == corev1.ServiceTypeExternalName:
		return service.Target{}, errors.New("an ExternalName could lead into any namespace without a grant")
	case i >= 0:
		return service.Target{Service: object, Port: object.Spec.Ports[i]}, nil
	}
	return service.Target{}, fmt.Errorf("it has no %s port %d", s.protocol, s.port)
}

// target is how a port of a Service is spoken to, or why it cannot be.
type target struct {
	http2 bool
	// tls is nil where no BackendTLSPolicy applies.
	tls     *tlsPolicy
	problem problem
	missing bool
}

// targetUnit keeps the edits of a Service that change nothing of this from its routes.
type targetUnit servicePort

func (u targetUnit) Translate(c *translate.Context) target {
	found, err := servicePort(u).find(c)
	if err != nil {
		return target{problem: unreadable(gatewayv1.RouteReasonBackendNotFound, "", u.service, err), missing: errors.Is(err, translate.ErrNotFound)}
	}
	protocol := strings.ToLower(ptr.Deref(found.Port.AppProtocol, ""))
	return target{
		http2: slices.Contains([]string{"kubernetes.io/h2c", "grpc", "http2"}, protocol),
		tls:   tlsPolicyFor(c, u.service, found.Port.Name),
	}
}

// backendUnit publishes a port of a Service to one group of proxies.
type backendUnit struct {
	group string
	servicePort
	// check makes it a copy of its own, so that one route's policy does not take endpoints from another.
	check healthCheck
}

// healthCheck is a policy's check, spoken as the route speaks to the backend.
type healthCheck struct {
	policy.Check
	protocol model.BackendProtocol
	tls      bool
}

func (u backendUnit) name() string {
	name := fmt.Sprintf("%s/%s:%d/%s", u.service.Namespace, u.service.Name, u.port, u.protocol)
	if u.check != (healthCheck{}) {
		name += fmt.Sprintf(" checked by %s (%s, TLS %t)", u.check.Check, cmp.Or(u.check.protocol, "HTTP/1.1"), u.check.tls)
	}
	return name
}

func (u backendUnit) Translate(c *translate.Context) struct{} {
	out := &model.Backend{Group: u.group, Name: u.name(), Label: fmt.Sprintf("%s-%s-%d", u.service.Namespace, u.service.Name, u.port)}
	if found, err := u.find(c); err == nil {
		found.Fill(c, out)
	}
	if out.HealthCheck = u.check.Model(); out.HealthCheck != nil {
		out.HealthCheck.Protocol, out.HealthCheck.TLS = u.check.protocol, u.check.tls
	}
	c.Publish(out)
	return struct{}{}
}

func useBackend(c *translate.Context, u backendUnit) string {
	translate.Keep(c, u)
	return u.name()
}
