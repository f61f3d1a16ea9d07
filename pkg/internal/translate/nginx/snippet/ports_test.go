package snippet_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func freePort(t *testing.T) string {
	listener := listen(t)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// getAt sends a URL to a port of the proxy.
func getAt(t *testing.T, s *ingresstest.Site, port, url string) proxytest.Reply {
	transport := s.Transport()
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	return proxytest.Send(t, transport, http.MethodGet, url, nil)
}

func TestServersOnPortsOfTheirOwn(t *testing.T) {
	plain, secure, broken := freePort(t), freePort(t), freePort(t)
	s := newSite(t, values{"http-snippet": fmt.Sprintf(`
		server { listen %[1]s; server_name named.test *.wild.test; return 200 "named $host"; }
		server { listen %[1]s default_server; listen [::]:%[1]s; return 308 https://$host$request_uri; }
		server { listen %[2]s ssl; location /nginx_status { allow all; stub_status on; } }
		server { listen %[3]s; frobnicate; return 200; }`, plain, secure, broken)})
	s.Echo("web", 1)
	s.Ingress("shop", nil, "shop.test Prefix / web")

	ingresstest.WantReply(t, getAt(t, s, plain, "http://shop.test/a?b"), http.StatusPermanentRedirect, "Location: https://shop.test/a?b")
	for _, host := range []string{"named.test", "a.b.wild.test"} {
		if got := getAt(t, s, plain, "http://"+host).Body; got != "named "+host {
			t.Errorf("%s got %q", host, got)
		}
	}
	ingresstest.WantReply(t, getAt(t, s, secure, "https://shop.test/nginx_status"), http.StatusOK, "Content-Type: text/plain")
	ingresstest.WantReply(t, getAt(t, s, secure, "https://shop.test/"), http.StatusNotFound)
	ingresstest.WantReply(t, getAt(t, s, broken, "http://shop.test/"), http.StatusServiceUnavailable)
	s.WantStatus(http.StatusOK, "http://shop.test/")
	s.WantStatus(http.StatusNotFound, "http://named.test/")

	configure(s, nil)
	if address := s.Addr("snippet-tcp-" + plain); address != nil {
		t.Errorf("the proxy still listens on %s", address)
	}
}

func TestAServerOnTheProxysPortYieldsToAnIngress(t *testing.T) {
	port := freePort(t)
	s := newSite(t, values{"http-snippet": "server { listen " + port + "; server_name extra.test; return 200 extra; }"}, func(o *translate.Options) {
		number, _ := strconv.ParseUint(port, 10, 16)
		o.HTTPPort = uint16(number)
	})
	s.Service("web", ingresstest.Answer(http.StatusOK, "web"))
	want := func(body string) {
		t.Helper()
		if got := s.Get("http://extra.test/").Body; got != body {
			t.Errorf("the body is %q, want %q", got, body)
		}
	}
	want("extra")
	s.Ingress("shop", nil, "extra.test Prefix / web")
	want("web")
	s.WantFinding(finding.Warning, "an Ingress has the host extra.test")
	s.Delete(translate.Ingress, "shop")
	want("extra")
}

// greeter answers each connection's first line with its own name before it, and hangs up.
func greeter(t *testing.T, name string) string {
	listener := listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			line, _ := bufio.NewReader(conn).ReadString('\n')
			_, _ = io.WriteString(conn, name+" "+strings.TrimSpace(line))
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func dial(t *testing.T, network, port string) net.Conn {
	conn, err := net.Dial(network, "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(proxytest.Patience))
	return conn
}

func wantGreeting(t *testing.T, port, want string) {
	t.Helper()
	conn := dial(t, "tcp", port)
	defer conn.Close()
	_, _ = io.WriteString(conn, "hello\n")
	got, _ := io.ReadAll(conn)
	if !strings.HasPrefix(string(got), want) || want == "" && len(got) > 0 {
		t.Errorf("port %s answered %q, want %q", port, got, want)
	}
}

func TestStreamSnippetsRelayTCP(t *testing.T) {
	shared, announcing, denied, idle := freePort(t), freePort(t), freePort(t), freePort(t)
	older, newer := greeter(t, "older"), greeter(t, "newer")
	s := newSite(t, nil)
	s.Echo("web", 1)
	s.Ingress("older", values{"stream-snippet": fmt.Sprintf(`
		proxy_connect_timeout 10s; proxy_next_upstream on; proxy_next_upstream_tries 2; proxy_next_upstream_timeout 1m;
		upstream pool { server %[1]s; }
		server { listen %[2]s; proxy_pass pool; access_log off; }
		server { listen %[3]s; proxy_pass %[1]s; proxy_protocol on; }
		server { listen %[4]s; proxy_pass %[1]s; deny 127.0.0.1; }
		server { listen %[5]s; proxy_pass %[1]s; proxy_timeout 20ms; }`, older, shared, announcing, denied, idle)}, "older.test Prefix / web")
	s.Ingress("newer", values{"stream-snippet": "server { listen " + shared + "; proxy_pass " + newer + "; }"}, "newer.test Prefix / web")

	wantGreeting(t, shared, "older hello")
	wantGreeting(t, announcing, "older PROXY TCP4 127.0.0.1")
	wantGreeting(t, denied, "")
	if _, err := io.ReadAll(dial(t, "tcp", idle)); err != nil {
		t.Errorf("a silent session was not ended: %v", err)
	}
	s.WantFinding(finding.Invalid, "default/newer", "Ingress default/older already uses port "+shared)

	s.Ingress("older", values{"stream-snippet": "server { listen " + shared + "; proxy_pass " + older + "; ssl_preread on; }"}, "older.test Prefix / web")
	s.WantStatus(http.StatusServiceUnavailable, "http://older.test/")
	wantGreeting(t, shared, "newer hello")

	configure(s, values{"stream-snippet": "deny all;"})
	wantGreeting(t, shared, "")
}

func TestTheConfigMapsStreamSnippetRelaysUDP(t *testing.T) {
	backend, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	port := freePort(t)
	newSite(t, values{"stream-snippet": fmt.Sprintf("server { listen %s udp; proxy_responses 1; proxy_pass %s; }", port, backend.LocalAddr())})

	client, buffer := dial(t, "udp", port), make([]byte, 16)
	_, _ = io.WriteString(client, "ping")
	_ = backend.SetDeadline(time.Now().Add(proxytest.Patience))
	n, from, err := backend.ReadFrom(buffer)
	if err != nil || string(buffer[:n]) != "ping" {
		t.Fatalf("the backend got %q, %v", buffer[:n], err)
	}
	_, _ = backend.WriteTo([]byte("pong"), from)
	if n, err = client.Read(buffer); err != nil || string(buffer[:n]) != "pong" {
		t.Errorf("the client got %q, %v", buffer[:n], err)
	}
}
