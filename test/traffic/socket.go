package traffic

import (
	"crypto/rand"
	"crypto/tls"
	"net"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

// Socket is an open WebSocket to a backend.
type Socket struct {
	conn *websocket.Conn
}

// OpenSocket connects to a ws:// or wss:// URL, until the test ends.
func (p Proxy) OpenSocket(t testing.TB, url string) *Socket {
	t.Helper()
	config, err := websocket.NewConfig(url, "http://client.test")
	if err != nil {
		t.Fatal(err)
	}
	secure, port := config.Location.Scheme == "wss", "80"
	if secure {
		port = "443"
	}
	stream, err := p.dial(t.Context(), "tcp", net.JoinHostPort(config.Location.Host, port))
	if err != nil {
		t.Fatal(err)
	}
	if secure {
		stream = tls.Client(stream, &tls.Config{ServerName: config.Location.Host, RootCAs: p.Roots})
	}
	t.Cleanup(func() { stream.Close() })
	if err := stream.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		t.Fatal(err)
	}
	conn, err := websocket.NewClient(config, stream)
	if err != nil {
		t.Fatalf("Opening %s: %v", url, err)
	}
	return &Socket{conn}
}

// Check fails the test unless a message still comes back.
func (s *Socket) Check(t testing.TB) {
	t.Helper()
	sent := rand.Text()
	var received string
	err := s.conn.SetDeadline(time.Now().Add(requestTimeout))
	if err == nil {
		err = websocket.Message.Send(s.conn, sent)
	}
	if err == nil {
		err = websocket.Message.Receive(s.conn, &received)
	}
	if err != nil || received != sent {
		t.Errorf("The WebSocket to %s returned %q for %q: %v", s.conn.RemoteAddr(), received, sent, err)
	}
}
