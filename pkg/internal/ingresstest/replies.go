package ingresstest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/proxytest"
)

// Answer is a backend that always gives one response, with headers written "Name: value".
func Answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, line := range header {
			name, value, _ := strings.Cut(line, ":")
			w.Header().Add(name, strings.TrimSpace(value))
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Call is a request as a backend got it.
type Call struct {
	Method, Host, Target, Body string
	Header                     http.Header
}

// Calls holds what a backend got, in order.
type Calls chan Call

// Record returns a backend that notes each request before answer handles it.
func Record(answer http.HandlerFunc) (http.HandlerFunc, Calls) {
	const room = 1024
	calls := make(Calls, room)
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		calls <- Call{Method: r.Method, Host: r.Host, Target: r.RequestURI, Body: string(body), Header: r.Header}
		answer(w, r)
	}, calls
}

// Next waits for a request.
func (c Calls) Next(t testing.TB) Call {
	t.Helper()
	select {
	case call := <-c:
		return call
	case <-time.After(proxytest.Patience):
		t.Fatal("the backend got no request")
		return Call{}
	}
}

// WantHeaders fails the test unless each "Name: value" holds. Repeated headers
// are joined by " | ", and "Name:" means that there is none.
func WantHeaders(t testing.TB, header http.Header, lines ...string) {
	t.Helper()
	for _, line := range lines {
		name, want, _ := strings.Cut(line, ":")
		want, values := strings.TrimSpace(want), header.Values(name)
		if got := strings.Join(values, " | "); got != want || want == "" && len(values) > 0 {
			t.Errorf("%s is %q, want %q", name, values, want)
		}
	}
}

// WantReply fails the test unless a reply has that status and those headers.
func WantReply(t testing.TB, reply proxytest.Reply, status int, header ...string) {
	t.Helper()
	if reply.Status != status {
		t.Errorf("the status is %d, want %d; the body is %.80q", reply.Status, status, reply.Body)
	}
	WantHeaders(t, reply.Header, header...)
}
