package dataplane

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"lintel.dev/lintel/pkg/internal/downstream"
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// openQUIC serves HTTP/3 on the UDP port that matches a TCP socket's.
func (l *listener) openQUIC(family string, beside net.Addr) error {
	packets, err := net.ListenPacket("udp"+family, beside.String())
	if err != nil {
		return err
	}
	transport := &quic.Transport{Conn: packets}
	accepting, err := transport.Listen(
		http3.ConfigureTLSConfig(&tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: l.configForQUIC}),
		&quic.Config{GetConfigForClient: func(*quic.ClientInfo) (*quic.Config, error) {
			g := l.proxy.global.Load()
			return &quic.Config{MaxIdleTimeout: g.limits.IdleTimeout, MaxIncomingStreams: int64(cmp.Or(g.HTTP2Streams, defaultHTTP2Streams))}, nil
		}},
	)
	if err != nil {
		_ = packets.Close()
		return err
	}
	l.sockets = append(l.sockets, socket{accepting, packets.LocalAddr()})
	go func() {
		// Unlike a TCP listener, the socket carries its connections to their end.
		var open sync.WaitGroup
		for {
			conn, err := accepting.Accept(context.Background())
			if err != nil {
				break
			}
			session := l.proxy.sessions.Open(quicCloser{conn})
			open.Go(func() { l.serveQUIC(conn, session) })
		}
		open.Wait()
		_ = transport.Close()
		_ = packets.Close()
	}()
	return nil
}

// configForQUIC counts a refusal, which quic-go does not report.
func (l *listener) configForQUIC(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	config, err := l.configForClient(hello)
	if err != nil {
		l.proxy.countRefusedName(hello.ServerName)
	}
	return config, err
}

type quicCloser struct{ *quic.Conn }

func (c quicCloser) Close() error {
	return c.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}

func (l *listener) serveQUIC(conn *quic.Conn, session *downstream.Session) {
	defer session.Close()
	defer l.proxy.survive()
	facts := &exchange.Conn{
		ID: session.ID, Peer: addrPort(conn.RemoteAddr()), Local: addrPort(conn.LocalAddr()),
		TLS: new(conn.ConnectionState().TLS), Destination: &l.sites,
	}
	(&downstream.Client{Session: session, Facts: facts, Site: l}).ServeHTTP3(conn)
}

// advertiseHTTP3 tells a client where the same hosts are served over QUIC.
func advertiseHTTP3(x *exchange.Exchange, on *model.Listener) {
	if !x.Response.Header.Has("Alt-Svc") {
		x.Response.Header.Add("Alt-Svc", x.Build(func(dst []byte) []byte {
			return fmt.Appendf(dst, `h3=":%d"; ma=86400`, cmp.Or(on.PublicPort, x.Conn.Local.Port()))
		}))
	}
}
