package gateway_test

import (
	"crypto/tls"
	"net"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/ingresstest"
)

func TestTheOldestTCPRouteTakesAListener(t *testing.T) {
	s := newSite(t)
	s.echo("old", "new")
	s.gateway("{name: db, port: 5432, protocol: TCP}")
	want(t, "the status with no route", s.status("http://a.test:5432/", func(*tls.Config) {}), 0)
	s.put("TCPRoute old", "parentRefs: [{name: edge}], rules: [{"+to("old")+"}]")
	s.put("TCPRoute new", "parentRefs: [{name: edge, port: 5432}], rules: [{"+to("new")+"}]")
	s.wantAnswers(map[string]string{"http://a.test:5432/": "old"})
	s.wantStatus("Gateway edge", "sets 0; db 2")
	want(t, "the loser's findings", len(s.engine.Findings(keyOf("TCPRoute new"))), 1)
	s.remove("TCPRoute old")
	s.wantAnswers(map[string]string{"http://a.test:5432/": "new"})
}

func TestUDPRoute(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	go func() {
		if _, client, err := server.ReadFrom(make([]byte, 16)); err == nil {
			_, _ = server.WriteTo([]byte("answer"), client)
		}
	}()
	s := newSite(t)
	s.put("Service dns", "ports: [{name: tcp, port: 53}, {name: http, port: 53, protocol: UDP}]")
	slice := ingresstest.Slice("dns", 0, server.LocalAddr().(*net.UDPAddr).AddrPort())
	slice.Ports[0].Protocol = new(corev1.ProtocolUDP)
	s.store(slice)
	s.gateway("{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}")
	s.put("UDPRoute dns", "parentRefs: [{name: edge}], rules: [{backendRefs: [{name: dns, port: 53}]}]")
	s.wantStatus("Gateway edge", "sets 0; udp 1; tcp 0")

	conn, answer := s.Dial("gateway-udp-53"), make([]byte, 16)
	if _, err := conn.Write([]byte("question")); err != nil {
		t.Fatal(err)
	}
	n, err := conn.Read(answer)
	want(t, "the answer", []any{string(answer[:n]), err}, []any{"answer", nil})
}
