package nginx_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func portMapSite(t *testing.T) *ingresstest.Site {
	t.Helper()
	return ingresstest.New(t, func(o *translate.Options) {
		o.TCPServicesConfigMap = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "tcp"}
		o.UDPServicesConfigMap = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "udp"}
		o.ReservedPorts = []uint16{10254}
	})
}

// lineEcho starts a TCP server that returns the first line of each connection, and then holds it open.
func lineEcho(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				line, _ := bufio.NewReader(conn).ReadString('\n')
				_, _ = io.WriteString(conn, line)
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

// relayed sends text to a listener, and returns the first line that comes back.
func relayed(s *ingresstest.Site, listener, text string) string {
	conn := s.Dial(listener)
	defer func() { _ = conn.Close() }()
	_, _ = io.WriteString(conn, text)
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return line
}

func TestTCPServices(t *testing.T) {
	s, port := portMapSite(t), strconv.Itoa(int(unusedPort(t)))
	s.ServiceAt("db", lineEcho(t))
	s.Configure(Values{"enable-real-ip": "true"})
	const header = "PROXY TCP4 203.0.113.5 192.0.2.9 5000 5432\r\n"
	for _, test := range []struct{ entry, send, want string }{
		{"default/db:80", "hello\n", "hello\n"},
		{"default/db:http:PROXY", header + "hello\n", "hello\n"},
		{"default/db:80::PROXY", "hello\n", "PROXY TCP4 127.0.0.1 127.0.0.1 "},
		{"default/db:80:PROXY:PROXY", header + "hello\n", "PROXY TCP4 203.0.113.5 "},
	} {
		s.ConfigMap("tcp", Values{port: test.entry})
		if got := relayed(s, "tcp-"+port, test.send); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s relayed %q, want %q", test.entry, got, test.want)
		}
	}
	s.Delete(translate.EndpointSlice, "db-0")
	want(t, "the listener without endpoints", s.Addr("tcp-"+port), nil)
	s.WantFinding(finding.Unresolved, "no ready endpoints")
}

func TestBadStreamEntriesSpareTheOthers(t *testing.T) {
	s, port := portMapSite(t), strconv.Itoa(int(unusedPort(t)))
	s.ServiceAt("db", lineEcho(t))
	s.ConfigMap("tcp", Values{port: "default/db:80", "10254": "default/db:80", "ssh": "default/db:80", "1": "db:80", "2": "default/absent:80"})
	s.ConfigMap("udp", Values{"53": "default/db:80"})
	want(t, "the good entry", relayed(s, "tcp-"+port, "hello\n"), "hello\n")
	s.WantFinding(finding.Invalid, "data[10254]", "already uses")
	s.WantFinding(finding.Invalid, "data[ssh]", "not a port")
	s.WantFinding(finding.Invalid, "data[1]", "write namespace/service:port")
	s.WantFinding(finding.Unresolved, "data[2]", "does not exist")
	s.WantFinding(finding.Unresolved, "data[53]", "no UDP port 80")
}

func TestStreamRetries(t *testing.T) {
	for _, test := range []struct {
		config Values
		failed bool
	}{
		{nil, false},
		{Values{"proxy-stream-next-upstream": "false"}, true},
		{Values{"proxy-stream-next-upstream-tries": "1", "proxy-stream-next-upstream-timeout": "0"}, true},
	} {
		s, port := portMapSite(t), strconv.Itoa(int(unusedPort(t)))
		s.Configure(test.config)
		s.ServiceAt("db", lineEcho(t))
		s.ConfigMap("tcp", Values{port: "default/db:80"})
		s.Put(ingresstest.Slice("db", 1, netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), unusedPort(t))))
		answers := relayed(s, "tcp-"+port, "a\n") + relayed(s, "tcp-"+port, "a\n")
		want(t, fmt.Sprint("a failure with ", test.config), answers != "a\na\n", test.failed)
	}
}

func TestStreamTimeout(t *testing.T) {
	s, port := portMapSite(t), strconv.Itoa(int(unusedPort(t)))
	s.Configure(Values{"proxy-stream-timeout": "50ms"})
	s.ServiceAt("db", lineEcho(t))
	s.ConfigMap("tcp", Values{port: "default/db:80"})
	_, err := io.ReadAll(s.Dial("tcp-" + port))
	want(t, "the end of a silent session", err, nil)
}

func TestUDPServices(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	go func() {
		if _, client, err := server.ReadFrom(make([]byte, 16)); err == nil {
			_, _ = server.WriteTo([]byte("one "), client)
			_, _ = server.WriteTo([]byte("two\n"), client)
		}
	}()
	s, port := portMapSite(t), strconv.Itoa(int(unusedPort(t)))
	service, slice := ingresstest.Service("dns"), ingresstest.Slice("dns", 0, server.LocalAddr().(*net.UDPAddr).AddrPort())
	service.Spec.Ports[0].Protocol, slice.Ports[0].Protocol = corev1.ProtocolUDP, new(corev1.ProtocolUDP)
	s.Put(service, slice)
	s.Configure(Values{"proxy-stream-responses": "2"})
	s.ConfigMap("udp", Values{port: "default/dns:80"})
	want(t, "the datagrams", relayed(s, "udp-"+port, "question"), "one two\n")
}
