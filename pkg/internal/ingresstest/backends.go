package ingresstest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"testing"

	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Service starts a replica for each handler, and returns their addresses.
func (s *Site) Service(name string, replicas ...http.HandlerFunc) []string {
	s.t.Helper()
	addresses := proxytest.Backend(s.t, name, replicas...).Endpoints
	s.ServiceAt(name, addresses...)
	return addresses
}

// ServiceAt adds a Service whose replicas the test has started.
func (s *Site) ServiceAt(name string, addresses ...string) {
	s.t.Helper()
	objects := []translate.Object{Service(name)}
	for i, address := range addresses {
		objects = append(objects, Slice(name, i, netip.MustParseAddrPort(address)))
	}
	s.Put(objects...)
}

// Echo starts a Service whose replicas answer as EchoHandler does.
func (s *Site) Echo(name string, replicas int) []string {
	s.t.Helper()
	handlers := make([]http.HandlerFunc, replicas)
	for i := range handlers {
		handlers[i] = EchoHandler(name, i)
	}
	return s.Service(name, handlers...)
}

// Request is what a backend received.
type Request struct {
	Service, Replica            string
	Method, Target, Host, Proto string
	Header                      http.Header
	BodyBytes, ContentLength    int64
}

// EchoHandler answers 200 with the request, for Received to read.
func EchoHandler(service string, replica int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(Request{
			Service: service, Replica: fmt.Sprintf("%s/%d", service, replica),
			Method: r.Method, Target: r.RequestURI, Host: r.Host, Proto: r.Proto, Header: r.Header,
			BodyBytes: size, ContentLength: r.ContentLength,
		})
	}
}

// Received returns what the echoing backend behind a reply received, or fails the test.
func Received(t testing.TB, reply proxytest.Reply) Request {
	t.Helper()
	var request Request
	if err := json.Unmarshal([]byte(reply.Body), &request); err != nil {
		t.Fatalf("no echoing backend answered: status %d, header %v, body %q", reply.Status, reply.Header, reply.Body)
	}
	return request
}

// Through is Received for a GET.
func (s *Site) Through(url string, header ...string) Request {
	s.t.Helper()
	return Received(s.t, s.Get(url, header...))
}

// WantStatus sends a GET, and fails the test unless it gets that status.
func (s *Site) WantStatus(status int, url string, header ...string) proxytest.Reply {
	s.t.Helper()
	reply := s.Get(url, header...)
	if reply.Status != status {
		s.t.Errorf("GET %s %q: status %d, want %d", url, header, reply.Status, status)
	}
	return reply
}
