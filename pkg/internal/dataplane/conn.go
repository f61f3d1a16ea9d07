package dataplane

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"

	"github.com/pires/go-proxyproto"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/downstream"
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/gather"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

const plainToTLS = "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: 41\r\nConnection: close\r\n\r\n" +
	"This port speaks HTTPS, not plain HTTP.\r\n"

func (l *listener) serveConn(socket *silence.Conn, session *downstream.Session) {
	if client := l.greet(socket, session); client != nil {
		client.Serve()
	} else {
		session.Close()
	}
}

// greet takes a connection through its PROXY header and handshake. It returns nil
// if they failed, or once it has relayed the connection as a stream.
func (l *listener) greet(socket *silence.Conn, session *downstream.Session) *downstream.Client {
	defer l.proxy.survive()
	config, limits := l.service.Load(), l.proxy.global.Load().limits
	socket.ReadBy, socket.WriteTimeout = silence.Now()+limits.HeaderTimeout, limits.SendTimeout
	facts := &exchange.Conn{ID: session.ID, Peer: addrPort(socket.RemoteAddr()), Local: addrPort(socket.LocalAddr()), Destination: &l.sites}
	if config.ProxyProtocol {
		socket.ReadBy = silence.Now() + cmp.Or(config.ProxyHeaderTimeout, limits.HeaderTimeout)
		if err := readProxyHeader(socket, facts); err != nil {
			l.proxy.complaints.Debug("No valid PROXY header", zap.Stringer("peer", facts.Peer), zap.Error(err))
			return nil
		}
		socket.ReadBy = silence.Now() + limits.HeaderTimeout
	}
	if config.stream != nil {
		l.serveStream(session, facts, config.stream, &tcpSession{socket: socket, stream: socket})
		return nil
	}
	client := &downstream.Client{Session: session, Stream: socket, Socket: socket, Facts: facts, Site: l}
	if config.Protocol != model.ListenHTTP {
		if only := config.Protocol == model.ListenTLS; (only || config.Passthrough) && l.relayTLS(session, socket, facts) || only {
			return nil
		}
		secure := l.handshake(socket, facts, l.configForClient)
		if secure == nil {
			return nil
		}
		client.Stream = secure
	}
	return client
}

// survive keeps a bug that one connection runs into from ending all others.
func (p *Proxy) survive() {
	if cause := recover(); cause != nil {
		p.logPanic(cause)
	}
}

// Panicked implements downstream.Site.
func (l *listener) Panicked(cause any) { l.proxy.logPanic(cause) }

func (p *Proxy) logPanic(cause any) {
	p.complaints.Error("Panic while serving a connection", zap.Any("cause", cause), zap.Stack("stack"))
}

func addrPort(address net.Addr) netip.AddrPort {
	if known, ok := address.(interface{ AddrPort() netip.AddrPort }); ok {
		return plain(known.AddrPort())
	}
	return netip.AddrPort{}
}

// plain undoes the IPv6 spelling that a dual-stack socket gives IPv4 peers.
func plain(end netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(end.Addr().Unmap().WithZone(""), end.Port())
}

func readProxyHeader(socket *silence.Conn, facts *exchange.Conn) error {
	reader := bufio.NewReader(socket)
	header, err := proxyproto.Read(reader)
	if err != nil {
		return err
	}
	early, _ := reader.Peek(reader.Buffered())
	socket.Unread(early)
	if header.Command.IsProxy() {
		facts.ProxySource, facts.ProxyDestination = addrPort(header.SourceAddr), addrPort(header.DestinationAddr)
	}
	return nil
}

// handshake returns nil if it failed.
func (l *listener) handshake(socket *silence.Conn, facts *exchange.Conn, configure func(*tls.ClientHelloInfo) (*tls.Config, error)) *tls.Conn {
	var serverName string
	secure := tls.Server(&gather.Conn{Conn: socket}, &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		serverName = hello.ServerName
		return configure(hello)
	}})
	err := secure.Handshake()
	if err == nil {
		state := secure.ConnectionState()
		facts.TLS = &state
		return secure
	}
	l.proxy.countRefusedName(serverName)
	if errors.Is(err, io.EOF) { // a balancer's probe
		return nil
	}
	if record, is := errors.AsType[tls.RecordHeaderError](err); is && record.Conn != nil {
		_, _ = io.WriteString(socket, plainToTLS)
	}
	l.proxy.counts.failedHandshakes.Add(1)
	l.proxy.complaints.Debug("TLS handshake failed", zap.Stringer("peer", facts.Peer), zap.Error(err))
	return nil
}

// Limits implements downstream.Site.
func (l *listener) Limits() *model.ClientLimits {
	limits := &l.proxy.global.Load().limits
	if ceiling := l.service.Load().hosts.ceiling.Load(); ceiling != nil {
		raised := *limits
		raised.LineBytes, raised.HeaderBytes = max(limits.LineBytes, ceiling.LineBytes), max(limits.HeaderBytes, ceiling.HeaderBytes)
		return &raised
	}
	return limits
}

// HTTP2Streams implements downstream.Site.
func (l *listener) HTTP2Streams() int {
	if settings := l.proxy.global.Load(); !settings.DisableHTTP2 {
		return cmp.Or(settings.HTTP2Streams, defaultHTTP2Streams)
	}
	return 0
}

// Serve implements downstream.Site.
func (l *listener) Serve(x *exchange.Exchange) {
	g := l.proxy.global.Load()
	x.Limits = &g.limits
	x.OnFinish(finisher{l.proxy})
	on := l.service.Load().Listener
	g.admit(x, on, &l.sites)
	if g.handler.Serve(x); on.HTTP3 {
		advertiseHTTP3(x, on)
	}
}
