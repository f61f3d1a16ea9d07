package snippet

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// Relay is a server block of a stream-snippet.
type Relay struct {
	Listens []Listen
	backend string
	scope   scope
}

var (
	relays        = new(list[*Relay])
	relayTargets  = new(list[string])
	streamEffects = new(list[func(*model.Stream)])
)

const streamLevels = Stream | streamServer

var streamSection = section{
	title: "TCP and UDP",
	directives: []directive{
		{syntax: "server {}", in: Stream, read: readRelay, doc: "Relays a port. The ConfigMap has the first claim on it, then the oldest Ingress."},
		{syntax: "listen [ADDRESS:]PORT [PARAMETER ...]", in: streamServer, read: readListen("udp", "proxy_protocol"), doc: "The port, with `udp` or `proxy_protocol`."},
		{syntax: "proxy_pass HOST:PORT|UPSTREAM", in: streamServer, read: readRelayTarget, doc: "Where it leads. An Ingress may not name a local address."},
		{
			syntax: "proxy_timeout TIME", in: streamLevels, doc: "The silence after which a session ends (10m).",
			read: relaying(value.Time, func(s *model.Stream, d time.Duration) { s.IdleTimeout = d }),
		},
		{
			syntax: "proxy_connect_timeout TIME", in: streamLevels, doc: "The wait for a connection (60s).",
			read: relaying(value.Time, func(s *model.Stream, d time.Duration) { s.ConnectTimeout = d }),
		},
		{
			syntax: "proxy_protocol on|off", in: streamLevels, doc: "Opens each connection with a PROXY header.",
			read: relaying(value.OnOff, func(s *model.Stream, on bool) { s.SendProxyProtocol = on }),
		},
		{
			syntax: "proxy_responses NUMBER", in: streamLevels, doc: "The datagrams expected for each one sent, after which a UDP session ends.",
			read: relaying(value.Count, func(s *model.Stream, n int) { s.Responses = &n }),
		},
		{
			syntax: "proxy_next_upstream on|off", in: streamLevels, doc: "Whether another address is tried after a failed connect.",
			read: relaying(value.OnOff, func(s *model.Stream, on bool) { s.Retry.OnError, s.Retry.OnTimeout = on, on }),
		},
		{
			syntax: "proxy_next_upstream_tries NUMBER", in: streamLevels, doc: "The most attempts.",
			read: relaying(value.Count, func(s *model.Stream, n int) { s.Retry.Tries = n }),
		},
		{
			syntax: "proxy_next_upstream_timeout TIME", in: streamLevels, doc: "The time after which no new attempt starts.",
			read: relaying(value.Time, func(s *model.Stream, d time.Duration) { s.Retry.Window = d }),
		},
		{
			syntax: "access_log off", in: streamServer, doc: "Logs no sessions.",
			read: relaying(value.OneOf("off"), func(s *model.Stream, _ string) {
				s.Filters = slices.DeleteFunc(slices.Clone(s.Filters), func(f model.Filter) bool { return f.Kind == accesslog.Config{}.Kind() })
			}),
		},
	},
}

func relaying[T any](kind value.Type[T], apply func(*model.Stream, T)) func(*reader) error {
	return func(r *reader) error {
		parsed, err := parse(kind, r.Args[0])
		if err == nil {
			streamEffects.add(r.into, func(s *model.Stream) { apply(s, parsed) })
		}
		return err
	}
}

func readRelay(r *reader) error {
	var closed string
	body := &block{}
	inner := r.inner(streamServer, body)
	inner.closed = &closed
	inner.readAll(r.Block)
	switch targets := relayTargets.in(body); {
	case closed != "":
	case len(targets) != 1 || len(listens.in(body)) == 0:
		inner.Directive = r.Directive
		inner.reject(errors.New("server: it needs a listen and one proxy_pass"))
	default:
		relays.add(r.into, &Relay{Listens: listens.in(body), backend: targets[0], scope: scope{{r.into}, {body}}})
	}
	return nil
}

func readRelayTarget(r *reader) error {
	backend := r.upstream(r.Args[0])
	if backend == nil {
		address, err := parseAddress(r.Args[0])
		if err = cmp.Or(err, r.refuseLocal(address)); err != nil {
			return err
		}
		if _, _, err := net.SplitHostPort(r.Args[0]); err != nil {
			return mistake(value.Quote(r.Args[0])+" has no port, and is no upstream of this snippet", "write HOST:PORT")
		}
		backend = r.newBackend(r.Args[0], []string{address})
	}
	relayTargets.add(r.into, backend.Name)
	return nil
}

// Relays returns the valid server blocks of a stream-snippet. There are none
// if a directive outside them, which they would inherit, is invalid.
func (s *Snippet) Relays() []*Relay {
	if s == nil || slices.ContainsFunc(s.Problems, func(p Problem) bool { return p.Exposes }) {
		return nil
	}
	return relays.in(s.root)
}

// SessionRules returns the allow and deny that stand outside any server.
func (s *Snippet) SessionRules() []access.AddressRule { return addressRules.at(levelOf(s)) }

// Stream returns how the relay's sessions are carried, through filters that every stream has.
func (r *Relay) Stream(filters []model.Filter) *model.Stream {
	stream := &model.Stream{Backends: []model.RouteBackend{{Name: r.backend}}, Filters: filters, ConnectTimeout: time.Minute, Retry: model.Retry{OnError: true, OnTimeout: true}}
	for _, apply := range streamEffects.all(r.scope) {
		apply(stream)
	}
	if rules, _ := addressRules.nearest(r.scope); len(rules) > 0 {
		stream.Filters = append(slices.Clip(stream.Filters), model.NewFilter(access.Config{Addresses: rules}))
	}
	return stream
}
