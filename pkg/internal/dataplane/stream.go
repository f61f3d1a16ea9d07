package dataplane

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/pires/go-proxyproto"

	"lintel.dev/lintel/pkg/internal/downstream"
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/relay"
	"lintel.dev/lintel/pkg/internal/silence"
	"lintel.dev/lintel/pkg/internal/tally"
)

const defaultStreamIdle = 10 * time.Minute

// streamClient is the client's side of a TCP or UDP session.
type streamClient interface {
	// network is "tcp" or "udp".
	network() string
	// sealed means that nothing between us and the backend could take the session for HTTP.
	sealed() bool
	// relay runs the session to its end, and closes backend.
	relay(x *exchange.Exchange, backend *silence.Conn, config *model.Stream)
}

// stream is a compiled model.Stream.
type stream struct {
	*model.Stream
	choice  backendChoice
	filters exchange.Handler
}

func compileStream(config *model.Stream, env *env) (s *stream, err error) {
	config.IdleTimeout = cmp.Or(config.IdleTimeout, defaultStreamIdle)
	s = &stream{Stream: config}
	for _, use := range config.Backends {
		s.choice.add(use, env.backend(use.Name), nil)
	}
	s.filters, err = env.chain(ScopeRoute, config.Filters, toDestination)
	return s, err
}

func (s *stream) connect(x *exchange.Exchange, client streamClient) {
	index := s.choice.pick("")
	if len(s.Backends) == 0 || s.Backends[index].Status != 0 {
		x.Refuse(http.StatusInternalServerError)
		return
	}
	backend := s.choice.backends[index].backend
	x.Upstream.Name = backend.Label()
	socket, err := backend.Dial(x, client.network(), client.sealed(), s.Stream)
	if err != nil {
		x.Fail(http.StatusBadGateway, err)
		return
	}
	client.relay(x, socket, s.Stream)
	attempt := &x.Upstream.Attempts[len(x.Upstream.Attempts)-1]
	attempt.Total, attempt.Sent, attempt.Received = time.Since(attempt.Start), x.Received, x.Sent
	x.Response.Status = http.StatusOK
}

func (l *listener) serveStream(session *downstream.Session, facts *exchange.Conn, to *stream, client streamClient) {
	session.Busy()
	facts.Destination = exchange.HandlerFunc(func(x *exchange.Exchange) { to.connect(x, client) })
	x := exchange.New(session.Context(), facts, nil)
	defer x.Release()
	x.Request.Proto, x.Route = strings.ToUpper(client.network()), &to.Origin
	identify(x, &l.proxy.global.Load().Trust)
	to.filters.Serve(x)
	l.proxy.complain(x)
}

type tcpSession struct {
	socket *silence.Conn
	// stream is the socket, or the TLS on top of it.
	stream exchange.Tunnel
	// passedThrough means that the stream begins with a ClientHello.
	passedThrough bool
}

func (*tcpSession) network() string { return "tcp" }

func (s *tcpSession) sealed() bool { return s.passedThrough }

func (s *tcpSession) relay(x *exchange.Exchange, backend *silence.Conn, config *model.Stream) {
	if config.SendProxyProtocol {
		source, destination := x.Conn.Peer, x.Conn.Local
		if x.Client.Addr == x.Conn.ProxySource.Addr() {
			source, destination = x.Conn.ProxySource, x.Conn.ProxyDestination
		}
		header := proxyproto.HeaderProxyFromAddrs(1, net.TCPAddrFromAddrPort(source), net.TCPAddrFromAddrPort(destination))
		if _, x.Err = header.WriteTo(backend); x.Err != nil {
			_ = backend.Close()
			return
		}
	}
	s.socket.Untimed()
	x.Received, x.Sent = relay.Join(s.stream, backend, config.IdleTimeout)
}

// relayTLS reports whether the server name leads to a host with a stream, and if
// so runs the session.
func (l *listener) relayTLS(session *downstream.Session, socket *silence.Conn, facts *exchange.Conn) bool {
	name := peekServerName(socket)
	h, err := l.sites.find([]byte(name))
	// A joined wildcard must not open the connections of a host that passes them through.
	if behind := l.sites.behind([]byte(name)); behind != nil && behind.Stream != nil && behind.Name == name && h != nil && h.Name != name {
		h = behind
	}
	if err != nil || h == nil || h.Stream == nil || h.Stream.ExactName && h.Name != name {
		if l.service.Load().Protocol == model.ListenTLS {
			l.proxy.countRefusedName(name)
		}
		return false
	}
	switch {
	case h.stream == nil: // the host is closed
		l.proxy.countRefusedName(name)
	case len(h.TLS.Certificates) == 0:
		l.proxy.counts.hosts.Count([]byte(name), h.Name, tally.Answered)
		l.serveStream(session, facts, h.stream, &tcpSession{socket: socket, stream: socket, passedThrough: name != ""})
	default:
		if secure := l.handshake(socket, facts, l.configForStream); secure != nil {
			l.proxy.counts.hosts.Count([]byte(name), h.Name, tally.Answered)
			l.serveStream(session, facts, h.stream, &tcpSession{socket: socket, stream: secure})
		}
	}
	return true
}

// configForStream agrees to no protocol, since the backend's is not known.
func (l *listener) configForStream(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	config, err := l.configForClient(hello)
	if err == nil {
		config.NextProtos = nil
	}
	return config, err
}

var errSeenEnough = errors.New("only the server name was wanted")

// peekServerName lets crypto/tls read the ClientHello, and puts it back.
func peekServerName(socket *silence.Conn) (name string) {
	var read bytes.Buffer
	_ = tls.Server(eavesdropper{Conn: socket, from: io.TeeReader(socket, &read)}, &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			name = strings.ToLower(hello.ServerName)
			return nil, errSeenEnough
		},
	}).Handshake()
	socket.Unread(read.Bytes())
	return name
}

// eavesdropper reads a connection, and never answers.
type eavesdropper struct {
	net.Conn
	from io.Reader
}

func (e eavesdropper) Read(p []byte) (int, error) { return e.from.Read(p) }
func (eavesdropper) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
