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
	"lintel.dev/lintel/pkg/internal/upstream"
)

const defaultStreamIdle = 10 * time.Minute

// streamClient is the client's side of a TCP or UDP session.
type streamClient interface {
	// network is "tcp" or "udp".
	network() string
	// relay runs the session to its end, and closes backend.
	relay(x *exchange.Exchange, backend *silence.Conn, config *model.Stream)
}

// stream is a compiled model.Stream.
type stream struct {
	*model.Stream
	backend *upstream.Backend
	filters exchange.Handler
}

func compileStream(config *model.Stream, env *env) (*stream, error) {
	config.IdleTimeout = cmp.Or(config.IdleTimeout, defaultStreamIdle)
	filters, err := env.chain(ScopeRoute, config.Filters, toDestination)
	return &stream{Stream: config, backend: env.backend(config.Backend), filters: filters}, err
}

func (s *stream) connect(x *exchange.Exchange, client streamClient) {
	socket, err := s.backend.Dial(x, client.network(), s.Stream)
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
	x.Request.Proto, x.Route, x.Upstream.Name = strings.ToUpper(client.network()), &to.Origin, to.backend.Label()
	identify(x, &l.proxy.global.Load().Trust)
	to.filters.Serve(x)
	l.proxy.complain(x)
}

type tcpSession struct{ socket *silence.Conn }

func (*tcpSession) network() string { return "tcp" }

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
	x.Received, x.Sent = relay.Join(s.socket, backend, config.IdleTimeout)
}

// passThrough relays the connection unopened if its server name asks for that.
func (l *listener) passThrough(session *downstream.Session, socket *silence.Conn, facts *exchange.Conn) bool {
	name := peekServerName(socket)
	h, found, _ := l.service.Load().hosts.hosts.Find([]byte(name), 0)
	if !found || h.Name != name || h.passthrough == nil {
		return false
	}
	l.serveStream(session, facts, h.passthrough, &tcpSession{socket})
	return true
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
