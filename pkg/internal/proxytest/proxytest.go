// Package proxytest runs a real proxy on loopback sockets, for tests.
package proxytest

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/model"
)

// Patience bounds any one wait, generously, for a loaded machine.
const Patience = 30 * time.Second

// The names of the listeners and of the host set that Start provides.
const (
	HTTP    = "http"
	HTTPS   = "https"
	HostSet = "ingress"
)

// Proxy is a running proxy, which ends with its test.
type Proxy struct {
	*dataplane.Proxy
	// Logs is what the proxy has logged, at every level.
	Logs *observer.ObservedLogs

	t      testing.TB
	stdout lockedBuffer
}

// New returns a proxy with no configuration, for a caller with a whole model.
func New(t testing.TB, adjust ...func(*dataplane.Options)) *Proxy {
	core, logs := observer.New(zap.DebugLevel)
	p := &Proxy{Logs: logs, t: t}
	options := dataplane.Options{Logger: zap.New(core), Address: netip.MustParseAddr("127.0.0.1"), Stdout: &p.stdout}
	for _, change := range adjust {
		change(&options)
	}
	p.Proxy = dataplane.New(options)
	t.Cleanup(func() {
		p.Close()
		for _, entry := range logs.All() {
			if strings.HasPrefix(entry.Message, "Panic") {
				t.Errorf("%s: %v", entry.Message, entry.ContextMap())
			} else if t.Failed() {
				t.Logf("proxy: %s: %v", entry.Message, entry.ContextMap())
			}
		}
	})
	return p
}

// Start serves the resources on an HTTP and an HTTPS listener. Unless they
// include settings, tenants may name loopback targets.
func Start(t testing.TB, resources ...model.Resource) *Proxy {
	t.Helper()
	return New(t).Serve(resources...)
}

// Serve is Start for a proxy from New.
func (p *Proxy) Serve(resources ...model.Resource) *Proxy {
	p.t.Helper()
	p.apply(true, slices.Concat([]model.Resource{
		&model.Settings{AllowLocalTargets: true},
		&model.Listener{Name: HTTP, Protocol: model.ListenHTTP, HostSet: HostSet},
		&model.Listener{Name: HTTPS, Protocol: model.ListenHTTPS, HostSet: HostSet, PublicPort: 443},
	}, resources))
	return p
}

// Put adds or replaces resources, none of which may be rejected.
func (p *Proxy) Put(resources ...model.Resource) {
	p.t.Helper()
	p.apply(false, resources)
}

func (p *Proxy) apply(snapshot bool, resources []model.Resource) {
	p.t.Helper()
	if rejections := p.Apply(model.Delta{Snapshot: snapshot, Put: Entries(resources...)}); len(rejections) > 0 {
		p.t.Fatalf("rejected: %+v", rejections)
	}
}

// Entries encodes resources.
func Entries(resources ...model.Resource) []model.Entry {
	entries := make([]model.Entry, len(resources))
	for i, resource := range resources {
		entries[i] = model.Encode(resource)
	}
	return entries
}

// Stdout returns what has reached the proxy's standard output so far.
func (p *Proxy) Stdout() string {
	p.stdout.mu.Lock()
	defer p.stdout.mu.Unlock()
	return p.stdout.text.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// Host returns a host of the set that Start serves.
func Host(name string, routes ...model.Route) *model.Host {
	return &model.Host{HostSet: HostSet, Name: name, Routes: routes}
}

// Route returns a route for a prefix, through filters to a backend.
func Route(prefix, backend string, filters ...model.FilterConfig) model.Route {
	return model.Route{
		Match:    model.Match{Path: model.PathMatch{Type: model.PathSegments, Value: prefix}},
		Filters:  Filters(filters...),
		Backends: []model.RouteBackend{{Name: backend}},
	}
}

// Filters encodes the configurations of filters.
func Filters(configs ...model.FilterConfig) []model.Filter {
	var filters []model.Filter
	for _, config := range configs {
		filters = append(filters, model.NewFilter(config))
	}
	return filters
}

// Backend starts one endpoint for each handler.
func Backend(t testing.TB, name string, handlers ...http.HandlerFunc) *model.Backend {
	backend := &model.Backend{Name: name}
	for _, handler := range handlers {
		server := httptest.NewServer(handler)
		t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		backend.Endpoints = append(backend.Endpoints, server.Listener.Addr().String())
	}
	return backend
}

// Transport sends any URL to the proxy: http to one listener, https to the
// other. It speaks HTTP/1.1 and checks no certificate, until a test changes it.
func (p *Proxy) Transport() *http.Transport {
	transport := &http.Transport{
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: true},
		DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			listener := HTTP
			if strings.HasSuffix(address, ":443") {
				listener = HTTPS
			}
			return new(net.Dialer).DialContext(ctx, network, p.Addr(listener).String())
		},
	}
	p.t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// Reply is a response that has been read whole.
type Reply struct {
	Status          int
	Header, Trailer http.Header
	Body            string
	TLS             *tls.ConnectionState
}

// Get is Do for a GET.
func (p *Proxy) Get(url string, header ...string) Reply {
	p.t.Helper()
	return p.Do(http.MethodGet, url, nil, header...)
}

// Do sends a request on a new connection, with headers written "Name: value".
// It follows no redirect.
func (p *Proxy) Do(method, url string, body io.Reader, header ...string) Reply {
	p.t.Helper()
	transport := p.Transport()
	defer transport.CloseIdleConnections()
	return Send(p.t, transport, method, url, body, header...)
}

// Send is Do through a transport of the test's own.
func Send(t testing.TB, through http.RoundTripper, method, url string, body io.Reader, header ...string) Reply {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range header {
		name, value, _ := strings.Cut(line, ":")
		request.Header[name] = append(request.Header[name], strings.TrimSpace(value))
	}
	response, err := through.RoundTrip(request)
	if err != nil {
		t.Fatalf("%s %s: %v", method, url, err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatalf("%s %s: reading the body: %v", method, url, err)
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Trailer: response.Trailer, Body: string(text), TLS: response.TLS}
}

// Dial opens a raw connection to a listener.
func (p *Proxy) Dial(listener string) net.Conn {
	p.t.Helper()
	address := p.Addr(listener)
	conn, err := net.DialTimeout(address.Network(), address.String(), Patience)
	if err != nil {
		p.t.Fatal(err)
	}
	_ = conn.SetDeadline(time.Now().Add(Patience))
	p.t.Cleanup(func() { _ = conn.Close() })
	return conn
}
