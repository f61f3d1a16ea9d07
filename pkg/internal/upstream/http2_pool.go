package upstream

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// http2HeadBytes bounds a response's head on a connection that routes share.
const http2HeadBytes = 1 << 20

// connectTimeoutKey hands a route's time-out to the dial that it causes.
type connectTimeoutKey struct{}

// http2Pool is the multiplexed connections of one identity to an endpoint.
type http2Pool struct {
	*http.Transport
	// users are its streams, and the endpoint for as long as that offers it.
	users atomic.Int32
}

func (p *http2Pool) release() {
	if p.users.Add(-1) == 0 {
		p.CloseIdleConnections()
	}
}

// acquireHTTP2 returns a pool that the caller must release.
func (e *endpoint) acquireHTTP2(client *tlsClient, idleTimeout time.Duration) *http2Pool {
	e.mu.Lock()
	defer e.mu.Unlock()
	pool := e.http2[client.id()]
	if pool == nil {
		pool = &http2Pool{Transport: e.newHTTP2Transport(client, idleTimeout)}
		if !e.retired {
			if e.http2 == nil {
				e.http2 = map[tlsIdentity]*http2Pool{}
			}
			e.http2[client.id()] = pool
			pool.users.Add(1)
		}
	}
	pool.users.Add(1)
	return pool
}

// abandonHTTP2 has later requests open a new connection, and lets the open streams finish. A ping
// could tell whether the old one is dead, but gRPC servers hang up on clients that ping.
func (e *endpoint) abandonHTTP2(client *tlsClient, pool *http2Pool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.http2[client.id()] == pool {
		delete(e.http2, client.id())
		pool.users.Add(-1) // never the last, since the caller is one
	}
}

func (e *endpoint) newHTTP2Transport(client *tlsClient, idleTimeout time.Duration) *http.Transport {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		timeout, _ := ctx.Value(connectTimeoutKey{}).(time.Duration)
		stream, _, err := e.connect(ctx, client, timeout)
		return stream, err
	}
	transport := &http.Transport{
		DialContext: dial, DialTLSContext: dial, Protocols: new(http.Protocols),
		DisableCompression: true, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: http2HeadBytes,
		HTTP2: &http.HTTP2Config{WriteByteTimeout: defaultSilence},
	}
	transport.Protocols.SetHTTP2(client != nil)
	transport.Protocols.SetUnencryptedHTTP2(client == nil)
	return transport
}
