package dataplane

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
	"lintel.dev/lintel/pkg/internal/spool"
)

const (
	// maxUDPSessions bounds the clients of one port, each of which has a socket
	// to the backend. Their addresses cost an attacker nothing.
	maxUDPSessions = 8192
	// udpBacklog is how many datagrams of a client may wait.
	udpBacklog = 64
)

// udpPort tells the datagrams of one socket apart by their sender.
type udpPort struct {
	socket *net.UDPConn

	mu       sync.Mutex
	sessions map[netip.AddrPort]*udpSession
}

type udpSession struct {
	port     *udpPort
	peer     netip.AddrPort
	incoming chan []byte
	ended    chan struct{}
	end      func()
}

func (l *listener) serveUDP(socket *net.UDPConn) {
	port := &udpPort{socket: socket, sessions: map[netip.AddrPort]*udpSession{}}
	defer port.endAll()
	for buffer := spool.GetBlock(); ; {
		n, peer, err := socket.ReadFromUDPAddrPort(buffer[:])
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			l.proxy.complaints.Error("Cannot read a datagram", zap.Error(err))
			time.Sleep(acceptPause)
		} else if opened := port.deliver(peer, bytes.Clone(buffer[:n])); opened != nil {
			go l.serveUDPSession(opened)
		}
	}
}

func (l *listener) serveUDPSession(s *udpSession) {
	session, config := l.proxy.sessions.Open(s), l.service.Load()
	defer session.Close()
	defer l.proxy.survive()
	facts := &exchange.Conn{ID: session.ID, Peer: plain(s.peer), Local: addrPort(s.port.socket.LocalAddr())}
	l.serveStream(session, facts, config.stream, s)
}

// deliver queues a datagram, or drops it if there is no room. It returns the
// session if that is new.
func (p *udpPort) deliver(peer netip.AddrPort, datagram []byte) (opened *udpSession) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sessions[peer] == nil {
		if len(p.sessions) >= maxUDPSessions {
			return nil
		}
		opened = &udpSession{port: p, peer: peer, incoming: make(chan []byte, udpBacklog), ended: make(chan struct{})}
		opened.end = sync.OnceFunc(func() { close(opened.ended) })
		p.sessions[peer] = opened
	}
	select {
	case p.sessions[peer].incoming <- datagram:
	default:
	}
	return opened
}

func (p *udpPort) endAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, session := range p.sessions {
		session.end()
	}
}

// leave makes the client's next datagram open a new session. With ifIdle it
// stays if one is waiting already.
func (s *udpSession) leave(ifIdle bool) bool {
	s.port.mu.Lock()
	defer s.port.mu.Unlock()
	if ifIdle && len(s.incoming) > 0 {
		return false
	}
	if s.port.sessions[s.peer] == s {
		delete(s.port.sessions, s.peer)
	}
	return true
}

// Close ends the session.
func (s *udpSession) Close() error {
	s.leave(false)
	s.end()
	return nil
}

func (*udpSession) network() string { return "udp" }

func (*udpSession) sealed() bool { return true }

func (s *udpSession) relay(x *exchange.Exchange, backend *silence.Conn, config *model.Stream) {
	var sent atomic.Int64
	answered := make(chan struct{})
	var replies sync.WaitGroup
	replies.Go(func() { s.passReplies(backend, &sent, answered) })
	defer func() {
		s.end()
		_ = backend.Close()
		replies.Wait()
		x.Sent = sent.Load()
	}()

	idle := time.NewTimer(config.IdleTimeout)
	defer idle.Stop()
	for owed := 0; ; idle.Reset(config.IdleTimeout) {
		select {
		case datagram := <-s.incoming:
			_, x.Err = backend.Write(datagram)
			x.Received += int64(len(datagram))
			if config.Responses != nil {
				owed += *config.Responses
			}
		case <-answered:
			owed--
		case <-idle.C:
			return
		case <-s.ended:
			return
		}
		if x.Err != nil || config.Responses != nil && owed <= 0 && s.leave(true) {
			return
		}
	}
}

func (s *udpSession) passReplies(backend *silence.Conn, sent *atomic.Int64, answered chan<- struct{}) {
	defer s.end()
	pass := func(datagram []byte) {
		n, _ := s.port.socket.WriteToUDPAddrPort(datagram, s.peer)
		sent.Add(int64(n))
	}
	for socket, isUDP := backend.Conn.(*net.UDPConn); isUDP && receiveDatagram(socket, pass) == nil; {
		select {
		case answered <- struct{}{}:
		case <-s.ended:
			return
		}
	}
}
