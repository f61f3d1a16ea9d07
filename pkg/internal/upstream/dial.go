package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"lintel.dev/lintel/pkg/internal/silence"
	"lintel.dev/lintel/pkg/internal/tenant"
)

// connectError marks a failure before which nothing was sent.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// dial opens a socket, and counts the outcome towards the endpoint's health.
func (e *endpoint) dial(ctx context.Context, network string, timeout time.Duration) (*silence.Conn, error) {
	dialer := net.Dialer{Timeout: timeout}
	if settings := e.manager.settings.Load(); e.guarded {
		if !settings.AllowLocalTargets {
			dialer.Control = tenant.RefuseLocal
		}
		if _, notAnAddress := netip.ParseAddrPort(e.address); notAnAddress != nil && settings.ResolveIPv4Only {
			network += "4"
		}
	}
	socket, err := dialer.DialContext(ctx, network, e.address)
	if err != nil {
		// That the proxy has no descriptor left says nothing of the endpoint.
		if ctx.Err() == nil && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) {
			e.connectFailed()
		}
		return nil, connectError{err}
	}
	e.connected()
	return &silence.Conn{Conn: socket}, nil
}

// connect is dial for TCP, followed by a handshake if there is a TLS client.
func (e *endpoint) connect(ctx context.Context, client *tlsClient, timeout time.Duration) (net.Conn, *silence.Conn, error) {
	socket, err := e.dial(ctx, "tcp", timeout)
	switch {
	case err != nil:
		return nil, nil, err
	case client == nil:
		return socket, socket, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	secure := tls.Client(socket, client.configFor(e.address))
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, nil, connectError{fmt.Errorf("TLS handshake: %w", err)}
	}
	return secure, socket, nil
}
