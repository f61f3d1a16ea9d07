package dataplane

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

// acceptPause is the wait after a failed accept, as when descriptors run out.
const acceptPause = 50 * time.Millisecond

// listener is a port. Its sockets stay while what it serves is replaced.
type listener struct {
	proxy   *Proxy
	service atomic.Pointer[service]
	sites   sites
	// sockets belong to the proxy's lock.
	sockets []socket
	bindErr error
}

type socket struct {
	io.Closer
	addr net.Addr
}

// service is a compiled model.Listener.
type service struct {
	*model.Listener
	hosts *hostSet
	// stream is set for TCP and UDP.
	stream *stream
}

func (p *Proxy) putListener(config *model.Listener, env *env) {
	next := &service{Listener: config, hosts: p.hostSet(config.HostSet)}
	var err error
	switch {
	case config.Protocol == model.ListenHTTP || config.Protocol == model.ListenHTTPS || config.Protocol == model.ListenTLS:
	case (config.Protocol == model.ListenTCP || config.Protocol == model.ListenUDP) && config.Stream != nil:
		next.stream, err = compileStream(config.Stream, env)
	default:
		err = fmt.Errorf("this proxy cannot serve the protocol %q so; upgrade it", config.Protocol)
	}
	if err != nil {
		env.reject(model.Origin{}, err)
		p.deleteListener(config.Name)
		return
	}
	l := p.listeners[config.Name]
	if l == nil {
		l = &listener{proxy: p}
		p.listeners[config.Name] = l
	}
	if last := l.service.Swap(next); last != nil && !sameSockets(last.Listener, config) {
		l.unbind()
	}
	l.bindErr = nil
}

func sameSockets(a, b *model.Listener) bool {
	return a.Port == b.Port && slices.Equal(a.Addresses, b.Addresses) && a.Joins == b.Joins && a.HTTP3 == b.HTTP3 &&
		(a.Protocol == model.ListenUDP) == (b.Protocol == model.ListenUDP)
}

func (p *Proxy) deleteListener(name string) {
	if l := p.listeners[name]; l != nil {
		l.unbind()
		delete(p.listeners, name)
	}
}

// bindListeners opens the ports that are not open, and settles readiness. A
// port that was busy is tried again with each change.
func (p *Proxy) bindListeners() (rejections []model.Rejection) {
	if p.stage == starting || p.stage == stopped || p.recorder != nil {
		return nil
	}
	var unready error
	for _, l := range p.listeners {
		if l.sockets != nil || l.service.Load().Joins != "" {
			continue
		}
		config, failedBefore := l.service.Load(), l.bindErr != nil
		key := config.Key()
		switch l.bindErr = l.bind(config.Listener); {
		case l.bindErr == nil && failedBefore:
			delete(p.rejected, key)
		case l.bindErr != nil && !failedBefore:
			p.rejected[key] = []model.Rejection{{Key: key, Hash: p.units[key].hash, Reason: l.bindErr.Error()}}
			rejections = append(rejections, p.rejected[key]...)
		}
		// A port that is added later, and is busy, takes no proxy out of service.
		if l.bindErr != nil && config.stream == nil && p.Ready() != nil {
			unready = l.bindErr
		}
	}
	if p.stage == serving {
		p.readiness.Store(&unready)
	}
	return rejections
}

func (l *listener) bind(config *model.Listener) error {
	addresses := config.Addresses
	if only := l.proxy.options.Address; only.IsValid() {
		addresses = []netip.Addr{only}
	} else if len(addresses) == 0 {
		addresses = []netip.Addr{{}}
	}
	for _, address := range addresses {
		host, family := "", ""
		switch {
		case address.Is4():
			host, family = address.String(), "4"
		case address.Is6() && !l.proxy.options.Address.IsValid():
			host, family = address.String(), "6"
		case address.IsValid():
			host = address.String()
		}
		if err := l.open(config, family, net.JoinHostPort(host, strconv.Itoa(int(config.Port)))); err != nil {
			l.unbind()
			return err
		}
	}
	return nil
}

func (l *listener) open(config *model.Listener, family, address string) error {
	if config.Protocol == model.ListenUDP {
		packets, err := net.ListenPacket("udp"+family, address)
		if udp, ok := packets.(*net.UDPConn); ok {
			l.sockets = append(l.sockets, socket{udp, udp.LocalAddr()})
			go l.serveUDP(udp)
		}
		return err
	}
	tcp, err := net.Listen("tcp"+family, address)
	if err != nil {
		return err
	}
	l.sockets = append(l.sockets, socket{tcp, tcp.Addr()})
	go l.accept(tcp)
	if config.HTTP3 {
		return l.openQUIC(family, tcp.Addr())
	}
	return nil
}

func (l *listener) unbind() {
	for _, open := range l.sockets {
		_ = open.Close()
	}
	l.sockets = nil
}

func (l *listener) accept(from net.Listener) {
	for {
		if !l.proxy.sessions.MakeRoom() {
			l.proxy.complaints.Warn("Short of descriptors or memory: closing idle connections, while new ones wait")
			time.Sleep(acceptPause)
			continue
		}
		conn, err := from.Accept()
		switch {
		case err == nil:
			socket := &silence.Conn{Conn: conn}
			go l.serveConn(socket, l.proxy.sessions.Open(socket))
		case errors.Is(err, net.ErrClosed):
			return
		default:
			l.proxy.complaints.Error("Cannot accept a connection", zap.Error(err))
			time.Sleep(acceptPause)
		}
	}
}
