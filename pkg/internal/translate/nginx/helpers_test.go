package nginx_test

import (
	"crypto/tls"
	"maps"
	"net"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/traffic"
)

type Values = ingresstest.Values

func want[T any](t *testing.T, what string, got, expected T) {
	t.Helper()
	if !cmp.Equal(got, expected) {
		t.Errorf("%s is %#v, want %#v", what, got, expected)
	}
}

func wantRedirect(t *testing.T, s *ingresstest.Site, url string, status int, location string) {
	t.Helper()
	want(t, "the Location of "+url, s.WantStatus(status, url).Header.Get("Location"), location)
}

// spread returns the distinct replicas that answer a number of requests.
func spread(s *ingresstest.Site, requests int, url string, header ...string) []string {
	seen := map[string]bool{}
	for range requests {
		seen[s.Through(url, header...).Replica] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// certify stores a new certificate for the hosts in a Secret.
func certify(t *testing.T, s *ingresstest.Site, secret string, hosts ...string) traffic.Certificate {
	t.Helper()
	certificate := traffic.NewAuthority(t).Issue(t, hosts...)
	s.Secret(secret, Values{"tls.crt": string(certificate.CertPEM), "tls.key": string(certificate.KeyPEM)})
	return certificate
}

// unusedPort returns a port that was free a moment ago.
func unusedPort(t *testing.T) uint16 {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).AddrPort().Port()
}

// shakeHands connects to the HTTPS port with a client that checks no certificate.
func shakeHands(s *ingresstest.Site, config *tls.Config) (tls.ConnectionState, error) {
	config.InsecureSkipVerify = true
	conn := tls.Client(s.Dial(proxytest.HTTPS), config)
	defer func() { _ = conn.Close() }()
	err := conn.Handshake()
	return conn.ConnectionState(), err
}
