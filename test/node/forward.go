//go:build linux

package node

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	udpIdleTimeout = 30 * time.Second
	maxDatagram    = 1 << 16
)

// forward listens on a frontend until ctx ends or the returned function is
// called. As with kube-proxy, connections outlive their frontend.
func (n *Node) forward(ctx context.Context, front frontend) (func(), error) {
	var socket io.Closer
	switch front.protocol {
	case corev1.ProtocolTCP:
		listener, err := net.Listen("tcp", front.address)
		if err != nil {
			return nil, err
		}
		socket = listener
		n.tasks.Go(func() { n.acceptTCP(ctx, listener, front) })
	case corev1.ProtocolUDP:
		conn, err := net.ListenPacket("udp", front.address)
		if err != nil {
			return nil, err
		}
		socket = conn
		n.tasks.Go(func() { n.relayUDP(conn, front) })
	default:
		return nil, fmt.Errorf("not supported: protocol %s", front.protocol)
	}
	closeSocket := func() { socket.Close() }
	context.AfterFunc(ctx, closeSocket)
	return closeSocket, nil
}

func (n *Node) acceptTCP(ctx context.Context, listener net.Listener, front frontend) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		n.tasks.Go(func() { n.relayTCP(ctx, client.(*net.TCPConn), front) })
	}
}

// relayTCP tries one endpoint only, so that a test sees every failure that a client would.
func (n *Node) relayTCP(ctx context.Context, client *net.TCPConn, front frontend) {
	defer client.Close()
	backend, err := n.dialEndpoint(ctx, client.RemoteAddr().(*net.TCPAddr), front)
	if err != nil {
		reset(client)
		return
	}
	defer backend.Close()
	defer context.AfterFunc(ctx, func() { reset(client, backend) })()

	var copies sync.WaitGroup
	copies.Go(func() { pipe(backend, client) })
	pipe(client, backend)
	copies.Wait()
}

func (n *Node) dialEndpoint(ctx context.Context, client *net.TCPAddr, front frontend) (*net.TCPConn, error) {
	endpoint, err := n.pickEndpoint(front)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	// The node can borrow the address of a client in the test's own process, but not a pod's.
	if front.keepsClient && !n.cluster.Pods.Contains(client.AddrPort().Addr().Unmap()) {
		dialer.LocalAddr = &net.TCPAddr{IP: client.IP}
	}
	conn, err := dialer.DialContext(ctx, "tcp", endpoint)
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

// pipe passes on the data, and then the way it ended: a half-close or a reset.
func pipe(to, from *net.TCPConn) {
	if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
		reset(to, from)
	}
}

func reset(conns ...*net.TCPConn) {
	for _, conn := range conns {
		_ = conn.SetLinger(0) // It fails only on a connection that is closed already.
		conn.Close()
	}
}

// relayUDP keeps each client with one endpoint until it falls silent. What cannot be delivered is dropped.
func (n *Node) relayUDP(socket net.PacketConn, front frontend) {
	var sessions sync.Map // client's address -> net.Conn
	defer sessions.Range(func(_, backend any) bool {
		backend.(net.Conn).Close()
		return true
	})
	datagram := make([]byte, maxDatagram)
	for {
		size, client, err := socket.ReadFrom(datagram)
		if err != nil {
			return
		}
		session, ok := sessions.Load(client.String())
		if !ok {
			endpoint, err := n.pickEndpoint(front)
			if err != nil {
				continue
			}
			backend, err := net.Dial("udp", endpoint)
			if err != nil {
				continue
			}
			session = backend
			sessions.Store(client.String(), backend)
			n.tasks.Go(func() {
				defer backend.Close()
				defer sessions.Delete(client.String())
				relayAnswers(socket, client, backend)
			})
		}
		_, _ = session.(net.Conn).Write(datagram[:size])
	}
}

func relayAnswers(socket net.PacketConn, client net.Addr, backend net.Conn) {
	datagram := make([]byte, maxDatagram)
	for backend.SetReadDeadline(time.Now().Add(udpIdleTimeout)) == nil {
		size, err := backend.Read(datagram)
		if err != nil {
			return
		}
		_, _ = socket.WriteTo(datagram[:size], client)
	}
}
