package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/routes"
)

// entrance is a port that a request may arrive on, and what becomes of it there.
// Only DNS knows which it is: the Ingress proxies and each Gateway's own have their own addresses.
type entrance struct {
	listener *model.Listener
	ran      *dataplane.Explanation
	// host is the first that fits the request, if any does.
	host *model.Host
}

func (e entrance) String() string {
	if e.listener.Group == "" {
		return fmt.Sprintf("port %d of the Ingress proxies", e.listener.Port)
	}
	return fmt.Sprintf("port %d of Gateway %s", e.listener.Port, provision.GatewayOf(e.listener.Group))
}

// How well an entrance knows a request.
const (
	knowsNothing = iota
	knowsHost
	knowsRule
)

func (e entrance) knows() int {
	written := func(r dataplane.Routing) bool { return r.Chosen != nil && routes.Written(r.Chosen) }
	switch {
	case e.host != nil && e.host.Stream != nil, slices.ContainsFunc(e.ran.Routings, written):
		return knowsRule
	case e.host != nil && e.host.Name != model.CatchAll:
		return knowsHost
	}
	return knowsNothing
}

// tryEntrances runs the request on every port that suits its URL. The one that knows it best comes first.
func tryEntrances(t *installation.Translation, p posed, gateway string) ([]entrance, error) {
	listeners := slices.Collect(routes.Resources[*model.Listener](t.Entries, model.KindListener))
	var entrances []entrance
	for _, listener := range suitable(listeners, t, p, gateway) {
		entries := slices.DeleteFunc(slices.Clone(t.Entries), func(e model.Entry) bool { return e.Key.Group != listener.Group })
		p.Listener = listener.Name
		ran, err := dataplane.Explain(entries, p.Question)
		if err != nil {
			return nil, err
		}
		entrances = append(entrances, entrance{listener, ran, firstHost(entries, listeners, listener, ran.Hosts)})
	}
	if len(entrances) == 0 {
		return nil, fmt.Errorf("--gateway %s has no proxies of its own that listen for this URL; lintel check lists the Gateways", gateway)
	}
	slices.SortFunc(entrances, func(a, b entrance) int {
		return cmp.Or(b.knows()-a.knows(), a.listener.Key().Compare(b.listener.Key()))
	})
	return entrances, nil
}

// suitable takes a port that nothing listens on as one that is forwarded to the usual one.
func suitable(listeners []*model.Listener, t *installation.Translation, p posed, gateway string) []*model.Listener {
	protocols, usual, ingress := []model.ListenerProtocol{model.ListenHTTP}, uint16(80), t.Options.HTTPPort
	if p.scheme == "https" {
		protocols, usual, ingress = []model.ListenerProtocol{model.ListenHTTPS, model.ListenTLS}, 443, t.Options.HTTPSPort
	}
	var named, usuals []*model.Listener
	for _, l := range listeners {
		switch {
		case l.Joins != "" || !slices.Contains(protocols, l.Protocol):
		case gateway != "" && (l.Group == "" || provision.GatewayOf(l.Group).String() != gateway):
		case strconv.Itoa(int(l.Port)) == p.port && l.Port != usual:
			named = append(named, l)
		case l.Port == usual, l.Group == "" && l.Port == ingress:
			usuals = append(usuals, l)
		}
	}
	if named != nil {
		return named
	}
	return usuals
}

// firstHost finds the first named host that fits, or else the catch-all, among those behind a listener.
func firstHost(entries []model.Entry, listeners []*model.Listener, on *model.Listener, fitting []string) *model.Host {
	if len(fitting) == 0 {
		return nil
	}
	name := fitting[max(0, slices.IndexFunc(fitting, func(name string) bool { return name != model.CatchAll }))]
	behind := slices.DeleteFunc(slices.Clone(entries), func(e model.Entry) bool {
		return e.Key.Name != name || !slices.ContainsFunc(listeners, func(l *model.Listener) bool {
			return l.Group == on.Group && l.HostSet == e.Key.HostSet && (l == on || l.Joins == on.Name)
		})
	})
	slices.SortFunc(behind, func(a, b model.Entry) int { return a.Key.Compare(b.Key) })
	for host := range routes.Resources[*model.Host](behind, model.KindHost) {
		return host
	}
	return nil
}
