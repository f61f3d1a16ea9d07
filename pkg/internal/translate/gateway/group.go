package gateway

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/metrics"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/vars"
)

// group is the listeners that one set of proxies serves: those of one Gateway, or of all that share the Ingress proxies.
type group struct {
	// ports has the listeners that are accepted, in order of precedence.
	ports map[provision.Port][]*listener
	// lost has those that an older Gateway on the same proxies keeps out.
	lost map[*listener]problem
}

// groupUnit settles which listeners the group of this name serves.
type groupUnit string

var allGateways = &translate.Index{Kind: translate.Gateway, Terms: func(translate.Object) []translate.Term { return []translate.Term{{}} }}

func (name groupUnit) Translate(c *translate.Context) *group {
	owner := provision.GatewayOf(string(name))
	keys := []translate.Key{{Kind: translate.Gateway, Namespace: owner.Namespace, Name: owner.Name}}
	if name == "" {
		keys = c.Lookup(allGateways, translate.Term{})
	}
	var members []*gateway
	for _, key := range keys {
		if g := translate.Read(c, gatewayUnit(key)); g != nil && g.group == string(name) && g.rejected.none() {
			members = append(members, g)
		}
	}
	slices.SortFunc(members, func(a, b *gateway) int { return byAge(a.object, b.object) })

	gr := &group{ports: map[provision.Port][]*listener{}, lost: map[*listener]problem{}}
	for _, g := range members {
		for _, l := range g.listeners {
			// One that lacks its certificate keeps its name, or a wider listener would serve its routes without its policies.
			if l.conflict.none() && l.rejected.none() {
				gr.admit(l)
			}
		}
	}
	return gr
}

func (gr *group) admit(l *listener) {
	for _, earlier := range gr.ports[l.port] {
		// Like Ingresses, Gateways may pool their routes for a host, unless one of them would lose its check on clients.
		pools := l.protocol == earlier.protocol && slices.Contains(l.routeKinds, translate.HTTPRoute) && !l.clients.required && !earlier.clients.required
		if conflict := l.conflictWith(earlier); !conflict.none() && !pools {
			gr.lost[l] = conflict
			return
		}
	}
	gr.ports[l.port] = append(gr.ports[l.port], l)
}

// listenersFor returns those of a port that take a name: the ones with the narrowest host name that covers it.
func (gr *group) listenersFor(port provision.Port, name string) []*listener {
	for _, candidate := range coveringNames(name) {
		var found []*listener
		for _, l := range gr.ports[port] {
			if l.hostname == candidate {
				found = append(found, l)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// portUnit publishes one port of a group, and keeps the hosts of its listeners.
type portUnit struct {
	group string
	port  provision.Port
}

func (u portUnit) name() string {
	return fmt.Sprintf("gateway-%s-%d", strings.ToLower(string(u.port.Protocol)), u.port.Number)
}

func (u portUnit) key() model.Key {
	return model.Key{Kind: model.KindListener, Group: u.group, Name: u.name()}
}

func (l *listener) portUnit() portUnit { return portUnit{l.gateway.group, l.port} }

func (u portUnit) Translate(c *translate.Context) struct{} {
	gr := translate.Read(c, groupUnit(u.group))
	listeners := gr.ports[u.port]
	if len(listeners) == 0 {
		return struct{}{}
	}
	flags := c.Options()
	out := &model.Listener{Group: u.group, Name: u.name(), Protocol: model.ListenerProtocol(listeners[0].protocol), Port: u.port.Number}
	if flags.Address.IsValid() {
		out.Addresses = []netip.Addr{flags.Address}
	}
	if out.Protocol == model.ListenTCP || out.Protocol == model.ListenUDP {
		out.Stream = streamOf(c, listeners[0], "")
		c.Publish(out)
		return struct{}{}
	}

	out.HostSet, out.StrictTLS = u.name(), listeners[0].secure()
	for _, l := range listeners {
		translate.Keep(c, hostUnit{u, l.hostname})
		if l.protocol != listeners[0].protocol {
			out.Protocol, out.Passthrough = model.ListenHTTPS, true
		}
	}
	out.HTTP3 = out.Protocol == model.ListenHTTPS && gr.offersHTTP3(flags, u.port)
	if joins := ingressListener(flags, u.port.Number); u.group == "" && joins != "" {
		out = &model.Listener{Name: out.Name, HostSet: out.HostSet, Joins: joins, Protocol: model.ListenerProtocol(strings.ToUpper(joins))}
	}
	c.Publish(out)
	return struct{}{}
}

// offersHTTP3 is false where a UDP listener has the same number.
func (gr *group) offersHTTP3(flags *translate.Options, port provision.Port) bool {
	https := slices.ContainsFunc(gr.ports[port], func(l *listener) bool { return l.protocol == gatewayv1.HTTPSProtocolType })
	return flags.HTTP3 && https && len(gr.ports[provision.Port{Number: port.Number, Protocol: corev1.ProtocolUDP}]) == 0
}

const (
	sessionLifetime  = 10 * time.Minute
	requestLogFormat = `$remote_addr [$time_iso8601] $host "$request" $status $body_bytes_sent "$http_user_agent" ` +
		`$request_time $namespace/$ingress_name $upstream_addr $upstream_status $req_id`
)

// settingsUnit publishes the settings of a Gateway's own proxies, whose group has this name.
type settingsUnit string

func (name settingsUnit) Translate(c *translate.Context) struct{} {
	format, err := vars.Parse(requestLogFormat, nil)
	if err != nil {
		panic(fmt.Sprintf("gateway: the log format: %v", err))
	}
	settings := &model.Settings{
		Group: string(name), AllowLocalTargets: c.Options().AllowLocalTargets,
		TLS:     model.ServerTLS{MinVersion: tls.VersionTLS12, SessionLifetime: sessionLifetime},
		Filters: []model.Filter{model.NewFilter(accesslog.Config{Logs: []accesslog.Log{{Format: format}}})},
	}
	if export := c.Options().MetricsExport(); export != nil {
		settings.Filters = append(settings.Filters, model.NewFilter(metrics.Config{Export: export}))
	}
	c.Publish(settings)
	return struct{}{}
}
