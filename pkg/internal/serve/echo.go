package serve

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
)

// echoes are the servers of --echo-backends: one on loopback for each Service,
// so that requests take the same way as to a real pod.
type echoes struct {
	addresses map[types.NamespacedName]netip.AddrPort
	servers   []*http.Server
}

func (e *echoes) addressOf(service types.NamespacedName) (netip.AddrPort, error) {
	if address, running := e.addresses[service]; running {
		return address, nil
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return netip.AddrPort{}, err
	}
	server := &http.Server{Handler: echo(service), ReadHeaderTimeout: time.Minute, Protocols: &http.Protocols{}}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.Serve(eitherListener{listener}) //nolint:errcheck // It ends when it is closed.
	e.servers = append(e.servers, server)
	e.addresses[service] = listener.Addr().(*net.TCPAddr).AddrPort()
	return e.addresses[service], nil
}

func (e *echoes) close() {
	for _, server := range e.servers {
		server.Close()
	}
}

func echo(service types.NamespacedName) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body) // Of a broken body, the size says how much arrived.
		headers := map[string]string{}
		for name, values := range r.Header {
			headers[name] = strings.Join(values, ", ")
		}
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(struct { // The client has left, or will see that the answer is cut short.
			Service   string            `json:"service"`
			Method    string            `json:"method"`
			Host      string            `json:"host"`
			Target    string            `json:"target"`
			Headers   map[string]string `json:"headers"`
			BodyBytes int64             `json:"bodyBytes"`
		}{service.String(), r.Method, r.Host, r.RequestURI, headers, size})
	}
}

// eitherListener speaks TLS to those who begin with it, since a route's backend-protocol may be either.
type eitherListener struct{ net.Listener }

func (l eitherListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// The first byte is awaited on first use, in the connection's own goroutine.
	return &streamConn{conn, sync.OnceValue(func() io.ReadWriter {
		const handshakeRecord = 0x16
		buffered := bufio.NewReader(conn)
		if first, err := buffered.Peek(1); err == nil && first[0] == handshakeRecord {
			return tls.Server(peekedConn{conn, buffered}, echoTLS)
		}
		return peekedConn{conn, buffered}
	})}, nil
}

type streamConn struct {
	net.Conn
	stream func() io.ReadWriter
}

func (c *streamConn) Read(p []byte) (int, error)  { return c.stream().Read(p) }
func (c *streamConn) Write(p []byte) (int, error) { return c.stream().Write(p) }

type peekedConn struct {
	net.Conn
	buffered *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.buffered.Read(p) }

var echoTLS = &tls.Config{
	NextProtos:     []string{"h2", "http/1.1"},
	GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return echoCertificate() },
}

var echoCertificate = sync.OnceValues(func() (*tls.Certificate, error) {
	certificatePEM, keyPEM, err := cert.GenerateSelfSignedCertKey("echo.invalid", nil, nil)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(certificatePEM, keyPEM)
	return &certificate, err
})
