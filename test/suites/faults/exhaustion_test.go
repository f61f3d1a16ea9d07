//go:build linux && suite

package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/sys/unix"

	"lintel.dev/lintel/test/await"
)

// unhurried keeps time-outs from doing what the proxy has to do for lack of room.
var unhurried = values{"client-header-timeout": "600", "keep-alive": "600", "proxy-read-timeout": "600", "http-snippet": "send_timeout 600s;"}

func closeAll(conns []net.Conn) {
	for _, conn := range conns {
		conn.Close()
	}
}

func TestIdleConnectionsMakeWayForRequests(t *testing.T) {
	t.Parallel()
	p := startProxy(t, setup{descriptors: 256, settings: unhurried})
	p.withstand(t, usualGrowth, func() {
		var idle []net.Conn
		for range 200 {
			idle = append(idle, dial(t, p.HTTP, ""), dial(t, p.HTTP, head("GET", bystander, "/")))
		}
		defer closeAll(idle)
		_, err := page(t.Context(), p.health, "/healthz")
		// This request has all of those before it in the queue.
		must(t, errors.Join(err, p.Expect(t.Context(), "http://bystander.test/", http.StatusOK)))
		if log := p.Log.String(); strings.Contains(log, "too many open files") || !strings.Contains(log, "Short of descriptors") {
			t.Error("The proxy ran out of descriptors, or did not warn that it was about to")
		}
	})
}

// openStreams opens as many streams as are allowed on each of some connections, takes none of their bodies, and counts their statuses.
func openStreams(t *testing.T, p *proxy, connections int) (conns []net.Conn, statuses map[string]int) {
	t.Helper()
	statuses = map[string]int{}
	for range connections {
		f := dialHTTP2(t, p.HTTP, shutWindow)
		conns = append(conns, f.conn)
		for range 128 {
			f.open("GET", "plain", "/begin")
		}
		for range 128 {
			response, err := next[*http2.MetaHeadersFrame](f)
			must(t, err)
			statuses[response.PseudoValue("status")]++
		}
	}
	return conns, statuses
}

func stallStreams(t *testing.T, p *proxy, connections int) {
	t.Helper()
	conns, statuses := openStreams(t, p, connections)
	t.Logf("The streams got these statuses: %v", statuses)
	if statuses["200"] < 128 || statuses["503"] == 0 || len(statuses) != 2 {
		t.Error("Want some to be served, and the rest to be refused")
	}
	must(t, p.Expect(t.Context(), "https://bystander.test/", http.StatusOK))
	closeAll(conns)
}

func TestStreamsCannotTakeEveryDescriptor(t *testing.T) {
	t.Parallel()
	p := startProxy(t, setup{descriptors: 512, settings: unhurried, routes: []route{{name: "plain", backend: target(t)}}})
	p.withstand(t, usualGrowth, func() { stallStreams(t, p, 6) })
}

func TestStreamsCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	p := startProxy(t, setup{env: []string{"GOMEMLIMIT=128MiB"}, settings: unhurried, routes: []route{{name: "plain", backend: target(t)}}})
	p.withstand(t, 128*mib, func() { stallStreams(t, p, 30) })
	await.Until(t, "room for more than the 256 streams that always have it", func() error {
		conns, statuses := openStreams(t, p, 3)
		if closeAll(conns); statuses["200"] != 3*128 {
			return fmt.Errorf("they got %v", statuses)
		}
		return nil
	})
}

func TestTheProxyOutlastsALackOfDescriptors(t *testing.T) {
	t.Parallel()
	p := startProxy(t, setup{settings: values{"upstream-keepalive-timeout": "600"}, routes: []route{{name: "cold", backend: target(t)}}})
	established := dial(t, p.HTTP, "")
	answers := bufio.NewReader(established)
	want := func(name string, want int) {
		t.Helper()
		_, _ = io.WriteString(established, head("GET", name, "/")+"\r\n")
		if status, err := readStatus(answers); status != want {
			t.Fatalf("%s got %d, %v; want %d", name, status, err, want)
		}
	}
	want(bystander, http.StatusOK)
	before := p.level(t)

	var usual unix.Rlimit
	must(t, unix.Prlimit(p.pid, unix.RLIMIT_NOFILE, nil, &usual))
	must(t, unix.Prlimit(p.pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: usual.Max}, nil))
	late := dial(t, p.HTTP, head("GET", "cold", "/")+"Connection: close\r\n\r\n")
	await.Until(t, "a complaint", func() error {
		if !strings.Contains(p.Log.String(), "Cannot accept a connection") {
			return errors.New("there is none")
		}
		return nil
	})
	want(bystander, http.StatusOK)
	want("cold", http.StatusBadGateway)

	must(t, unix.Prlimit(p.pid, unix.RLIMIT_NOFILE, &usual, nil))
	if status, err := readStatus(bufio.NewReader(late)); status != http.StatusOK {
		t.Errorf("The client that had to wait got %d, %v", status, err)
	}
	want("cold", http.StatusOK)
	p.awaitLevel(t, before, proxySlack)
}
