package snippet

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxListens bounds the ports that one text can open.
const maxListens = 64

// ExtraServer is a server block of the http-snippet.
type ExtraServer struct {
	Listens []Listen
	// Names are in lower case, and may have a wildcard at either end.
	Names []string
	// Snippet is its directives, as those of a server-snippet.
	Snippet *Snippet
	// Closed is why it answers 503.
	Closed string
}

// Listen is a port of a server.
type Listen struct {
	Line int
	Port uint16
	// Address is unset for all addresses.
	Address                          netip.Addr
	UDP, TLS, ProxyProtocol, Default bool
}

var (
	extraServers = new(list[*ExtraServer])
	listens      = new(list[Listen])
	serverNames  = new(list[string])
)

var serverSection = section{
	title: "More servers",
	directives: slices.Concat([]directive{
		{
			syntax: "server {}", in: HTTP, read: readExtraServer,
			doc: "Adds a host, most often on a port of its own. It takes the directives of a server snippet.",
		},
		{
			syntax: "listen [ADDRESS:]PORT [PARAMETER ...]", in: extraServer,
			read: readListen("default_server", "ssl", "proxy_protocol", "http2"),
			doc:  "Its port, with `default_server`, `proxy_protocol` or `ssl`. TLS shows the default certificate.",
		},
		{syntax: "server_name NAME ...", in: extraServer, read: readServerNames, doc: "Its names."},
	}, upstreamDirectives),
}

// Servers returns the server blocks of an http-snippet.
func (s *Snippet) Servers() []*ExtraServer {
	if s == nil {
		return nil
	}
	return extraServers.in(s.root)
}

func readExtraServer(r *reader) error {
	server := &ExtraServer{Snippet: &Snippet{env: r.snippet.env, root: &block{}}}
	body := server.Snippet.root
	inner := r.inner(Server|extraServer, body)
	inner.closed = &server.Closed
	inner.readAll(r.Block)
	if server.Listens, server.Names = listens.in(body), serverNames.in(body); len(server.Listens) > 0 {
		extraServers.add(r.into, server)
	} else if server.Closed == "" {
		inner.Directive = r.Directive
		inner.reject(mistake("server: it has no listen", "add one"))
	}
	return nil
}

// socketOptions tune the socket, in ways that no client can tell.
var socketOptions = []string{"reuseport", "backlog", "deferred", "bind", "ipv6only", "so_keepalive", "rcvbuf", "sndbuf", "fastopen"}

func readListen(known ...string) func(*reader) error {
	return func(r *reader) error {
		if r.listens++; r.listens > maxListens {
			return fmt.Errorf("there are more than %d", maxListens)
		}
		given, err := options(r.Args[1:], slices.Concat(known, socketOptions)...)
		if err != nil {
			return err
		}
		listen := Listen{Line: r.Line}
		_, listen.UDP = given["udp"]
		_, listen.TLS = given["ssl"]
		_, listen.ProxyProtocol = given["proxy_protocol"]
		_, listen.Default = given["default_server"]
		port := strings.TrimPrefix(r.Args[0], "*:")
		if both, err := netip.ParseAddrPort(port); err == nil {
			if port = port[strings.LastIndexByte(port, ':')+1:]; !both.Addr().IsUnspecified() {
				listen.Address = both.Addr()
			}
		}
		if listen.Port, err = parse(value.Port, port); err != nil {
			return err
		}
		// The usual pair of lines, for IPv4 and IPv6, is one listener here.
		if !slices.ContainsFunc(listens.in(r.into), func(other Listen) bool { return other.Port == listen.Port && other.UDP == listen.UDP }) {
			listens.add(r.into, listen)
		}
		return nil
	}
}

func readServerNames(r *reader) error {
	for _, name := range r.Args {
		name = strings.ToLower(name)
		if name == "_" || name == "" {
			continue
		}
		core := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "*"), "."), ".*")
		if len(validation.IsDNS1123Subdomain(core)) > 0 {
			return value.Not(name, "a host name, with or without a wildcard")
		}
		serverNames.add(r.into, name)
	}
	return nil
}
