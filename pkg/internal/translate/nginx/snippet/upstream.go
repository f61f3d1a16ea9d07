package snippet

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tenant"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	// backends are the upstream blocks of a text, and the addresses that its streams lead to.
	backends       = new(list[*model.Backend])
	upstreamHosts  = new(list[string])
	upstreamChoice = new(list[model.Balancing])
)

var upstreamDirectives = []directive{
	{
		syntax: "upstream NAME {}", in: HTTP | Stream, declares: true, read: readUpstream,
		doc: "Declares a set of addresses for `proxy_pass`. Requests go to each in turn.",
	},
	{
		syntax: "server HOST[:PORT] [PARAMETER ...]", in: upstream, read: readUpstreamServer,
		doc: "One of them. There are no weights and no backups, and a failed one is not set aside.",
	},
	{
		syntax: "hash KEY [consistent]", in: upstream, read: func(r *reader) error { return r.hashBy(r.Args[0]) },
		doc: "Sends equal keys to one address, though not to the one that nginx picks.",
	},
	{syntax: "ip_hash", in: upstream, read: func(r *reader) error { return r.hashBy("$remote_addr") }, doc: "The same, by the client's address."},
	{syntax: "least_conn", in: upstream, read: readLeastConnections, doc: "Prefers the addresses that have lately answered faster."},
}

// Backends returns those that the text declares, to be published.
func (s *Snippet) Backends() []*model.Backend {
	if s == nil {
		return nil
	}
	return backends.in(s.root)
}

func (r *reader) newBackend(label string, addresses []string) *model.Backend {
	env := &r.snippet.env
	backend := &model.Backend{
		Name: fmt.Sprintf("%s %s %s", env.Object, env.Field, label), Label: label,
		Endpoints: slices.Compact(slices.Sorted(slices.Values(addresses))), Tenant: env.Author == filter.Tenant,
	}
	backends.add(r.snippet.root, backend)
	return backend
}

// upstream returns the backend that is declared under a name, or nil.
func (r *reader) upstream(name string) *model.Backend {
	home := r.shared()
	if r.in == streamServer {
		home = r.snippet.root
	}
	for _, backend := range backends.in(home) {
		if strings.EqualFold(backend.Label, name) {
			return backend
		}
	}
	return nil
}

// readUpstream declares a backend even if its block is invalid, with no
// addresses, lest its name be looked up as a host's.
func readUpstream(r *reader) error {
	if slices.ContainsFunc(backends.in(r.snippet.root), func(other *model.Backend) bool { return other.Label == r.Args[0] }) {
		return errors.New("there is another of this name")
	}
	var closed string
	body := &block{}
	inner := r.inner(upstream, body)
	inner.closed = &closed
	inner.readAll(r.Block)
	addresses := upstreamHosts.in(body)
	if closed != "" {
		addresses = nil
	}
	backend := r.newBackend(r.Args[0], addresses)
	if choices := upstreamChoice.in(body); len(choices) > 0 {
		backend.Balancing = choices[len(choices)-1]
	}
	return nil
}

// parseAddress reads HOST or HOST:PORT.
func parseAddress(text string) (string, error) {
	var aimed exchange.Outbound
	err := aimed.SetURL([]byte("http://" + text))
	if err == nil {
		_, port, _ := net.SplitHostPort(aimed.Address)
		_, err = value.Port.Parse(port)
	}
	if err != nil || len(aimed.Target) > 0 || strings.Contains(text, "$") {
		return "", mistake(value.Not(text, "a fixed host and port").Error(), "write HOST:PORT, or the name of an upstream")
	}
	return aimed.Address, nil
}

// refuseLocal reports at once what the proxy would refuse to dial for a tenant.
func (r *reader) refuseLocal(addresses ...string) error {
	env := &r.snippet.env
	for _, address := range addresses {
		_, notLiteral := netip.ParseAddrPort(address)
		local := strings.HasPrefix(address, "localhost:") || notLiteral == nil && tenant.RefuseLocal("tcp", address, nil) != nil
		if local && env.Author == filter.Tenant && !env.AllowLocal {
			return mistake(address+" is local to the proxy", "name a Service")
		}
	}
	return nil
}

func readUpstreamServer(r *reader) error {
	address, err := parseAddress(r.Args[0])
	if err = cmp.Or(err, r.refuseLocal(address)); err != nil {
		return err
	}
	given, err := options(slices.DeleteFunc(slices.Clone(r.Args[1:]), func(arg string) bool { return arg == "weight=1" }), "down", "resolve", "max_fails", "fail_timeout")
	if err != nil {
		return err
	}
	if given["max_fails"] != "" || given["fail_timeout"] != "" {
		r.differs("a failed address is not set aside; each request tries the next instead", "remove max_fails and fail_timeout")
	}
	if _, down := given["down"]; !down {
		upstreamHosts.add(r.into, address)
	}
	return nil
}

func (r *reader) hashBy(text string) error {
	key, err := r.template(text)
	if err == nil {
		r.differs("equal keys go to one address, but perhaps to another than in ingress-nginx", "")
		upstreamChoice.add(r.into, model.Balancing{Hash: &model.HashBalancing{Key: key}})
	}
	return err
}

func readLeastConnections(r *reader) error {
	r.differs("least_conn goes by response times here, and not by open connections", "")
	upstreamChoice.add(r.into, model.Balancing{EWMA: true})
	return nil
}
