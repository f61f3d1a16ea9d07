package nginx

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/snippet"
)

// withStreamSnippet files the Ingresses that have one under a single term.
var withStreamSnippet = &translate.Index{Kind: translate.Ingress, Terms: func(object translate.Object) []translate.Term {
	for name := range object.GetAnnotations() {
		if strings.HasSuffix(name, "/stream-snippet") {
			return []translate.Term{{}}
		}
	}
	return nil
}}

// snippetPorts publishes the listeners that snippets ask for. A port goes to
// the ConfigMap, and else to the oldest Ingress.
type snippetPorts struct{}

type transportPort struct {
	protocol corev1.Protocol
	number   uint16
}

// portBook knows who has each port.
type portBook struct {
	step
	holders map[transportPort]finding.Object
}

func (snippetPorts) Translate(c *translate.Context) struct{} {
	book := portBook{step{c, translate.Read(c, configUnit{})}, map[transportPort]finding.Object{}}
	global := snippetsOf(book.config.notes)
	book.serve(global.http.Servers(), httpSnippet.on(book.config))
	book.relay(global.stream, globalStreamSnippet.on(book.config))
	for _, in := range ingressesUnder(c, withStreamSnippet, translate.Term{}) {
		if own := snippetsOf(in.notes).stream; !in.refused && own.Valid() {
			book.relay(own, streamSnippet.on(in))
		}
	}
	return struct{}{}
}

// open returns the listener of a port, or nil if that is taken.
func (b portBook) open(l snippet.Listen, at place) *model.Listener {
	port := transportPort{corev1.ProtocolTCP, l.Port}
	if l.UDP {
		port.protocol = corev1.ProtocolUDP
	}
	err := checkPortFree(b.c, port.protocol, l.Port)
	if holder, taken := b.holders[port]; taken {
		err = portTaken(holder.String(), l.Port)
	}
	if err != nil {
		f := at.failed(err)
		f.Line = l.Line
		b.reportLoss(f, finding.Closed, "this server does not listen there")
		return nil
	}
	b.holders[port] = at.object
	listener := &model.Listener{
		Name: fmt.Sprintf("snippet-%s-%d", strings.ToLower(string(port.protocol)), l.Port),
		Port: l.Port, Addresses: b.listenAddresses(), ProxyProtocol: l.ProxyProtocol,
	}
	if l.Address.IsValid() {
		listener.Addresses = []netip.Addr{l.Address}
	}
	return listener
}

func (b portBook) relay(from *snippet.Snippet, at place) {
	for _, backend := range from.Backends() {
		b.c.Publish(backend)
	}
	for _, relay := range from.Relays() {
		for _, l := range relay.Listens {
			listener := b.open(l, at)
			if listener == nil {
				continue
			}
			listener.Protocol, listener.Stream = model.ListenTCP, relay.Stream(b.newStream().Filters)
			if l.UDP {
				listener.Protocol = model.ListenUDP
			}
			listener.Stream.Origin = model.Origin{Kind: at.object.Kind, Namespace: at.object.Namespace, Name: at.object.Name, Field: string(at.field)}
			b.c.Publish(listener)
		}
	}
}

// serve gives each port of the http-snippet's servers a set of hosts, unless it is the proxy's own.
func (b portBook) serve(servers []*snippet.ExtraServer, at place) {
	hosts := map[model.Key]*snippet.ExtraServer{}
	var order []model.Key
	add := func(set, name string, server *snippet.ExtraServer, overrides bool) {
		key := model.Key{HostSet: set, Name: name}
		if hosts[key] == nil {
			order = append(order, key)
		}
		if hosts[key] == nil || overrides {
			hosts[key] = server
		}
	}
	for _, server := range servers {
		for _, l := range server.Listens {
			set := fmt.Sprintf("port %d", l.Port)
			switch {
			case l.Port == b.flags().HTTPPort || l.Port == b.flags().HTTPSPort:
				for _, name := range b.unclaimedNames(server, at.atLine(l.Line)) {
					add(hostSet, name, server, false)
				}
				continue
			case hosts[model.Key{HostSet: set, Name: model.CatchAll}] == nil && !b.openHTTP(l, set, at):
				continue
			}
			add(set, model.CatchAll, server, l.Default)
			for _, name := range server.Names {
				add(set, name, server, false)
			}
		}
	}
	for _, key := range order {
		b.publishServer(key, hosts[key])
	}
}

func (b portBook) openHTTP(l snippet.Listen, set string, at place) bool {
	listener := b.open(l, at)
	if listener == nil {
		return false
	}
	listener.Protocol, listener.HostSet = model.ListenHTTP, set
	if l.TLS {
		listener.Protocol = model.ListenHTTPS
	}
	b.c.Publish(listener)
	return true
}

// unclaimedNames returns the names that a server can have among the Ingresses' hosts.
func (b portBook) unclaimedNames(server *snippet.ExtraServer, at place) []string {
	if len(server.Names) == 0 {
		b.reportLoss(at.invalid("on the proxy's own port a server needs a server_name", "add one"), finding.Closed, "it does not listen there")
		return nil
	}
	b.report(at.differing().note("a server on the HTTP or the HTTPS port answers on both"))
	return slices.DeleteFunc(slices.Clone(server.Names), func(name string) bool {
		claimed := translate.Read(b.c, hasRules(name))
		if claimed {
			b.report(at.differing().warning("an Ingress has the host "+name+", so this server does not", "remove one of the two"))
		}
		return claimed
	})
}

func (b portBook) publishServer(key model.Key, server *snippet.ExtraServer) {
	h := &host{step: b.step, hostView: hostView{name: key.Name}, out: model.Host{HostSet: key.HostSet, Name: key.Name}}
	if strings.Contains(key.Name, "*") || strings.HasPrefix(key.Name, ".") {
		h.out.Aliases = []string{key.Name} // A wildcard of nginx's is any number of labels.
	}
	h.applySite(h.newSite([]*snippet.Snippet{server.Snippet}, nil))
	h.out.Closed, h.out.Filters, h.out.Routes = cmp.Or(server.Closed, h.out.Closed), h.filters.encode(), copies(h.orderRoutes())
	b.c.Publish(&h.out)
}
