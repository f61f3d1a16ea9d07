package dataplane

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

// tape is a connection that plays some bytes, and records what it is sent.
type tape struct {
	net.Conn
	played   io.Reader
	recorded bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)  { return t.played.Read(p) }
func (t *tape) Write(p []byte) (int, error) { return t.recorded.Write(p) }

func clientHello(name string) string {
	server := &tape{played: strings.NewReader("")}
	_ = tls.Client(server, &tls.Config{ServerName: name, CurvePreferences: []tls.CurveID{tls.X25519}}).Handshake()
	return server.recorded.String()
}

// FuzzOpening reads a PROXY header and a ClientHello. The first takes only its own bytes and the
// second none, and the client is sent nothing.
func FuzzOpening(f *testing.F) {
	hello := clientHello("Shop.test")
	f.Add(hello)
	f.Add("PROXY TCP4 192.0.2.1 192.0.2.2 1 443\r\n" + hello)
	f.Add("PROXY UNKNOWN\r\nGET / HTTP/1.1\r\n")
	f.Add("\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x10\xc0\x00\x02\x01\xc0\x00\x02\x02\x00\x01\x01\xbb\x04\x00\x01\x00" + hello)
	f.Fuzz(func(t *testing.T, sent string) {
		client := &tape{played: strings.NewReader(sent)}
		socket := &silence.Conn{Conn: client}
		name := peekServerName(socket)
		if rest, _ := io.ReadAll(socket); string(rest) != sent || client.recorded.Len() > 0 {
			t.Fatalf("after the server name %q there is %q, and the client got %q", name, rest, &client.recorded)
		}
		if slowly := peekServerName(&silence.Conn{Conn: &tape{played: iotest.OneByteReader(strings.NewReader(sent))}}); slowly != name {
			t.Fatalf("the name is %q, and %q byte by byte", name, slowly)
		}

		socket = &silence.Conn{Conn: &tape{played: strings.NewReader(sent)}}
		if readProxyHeader(socket, &exchange.Conn{}) != nil {
			return
		}
		length := strings.IndexByte(sent, '\n') + 1
		if sent[0] == '\r' {
			length = 16 + int(sent[14])<<8 + int(sent[15])
		}
		if rest, _ := io.ReadAll(socket); string(rest) != sent[length:] {
			t.Fatalf("after a header of %d bytes there is %q", length, rest)
		}
	})
}

// FuzzEntry holds that nothing a client writes changes who it is taken for, and that no header
// enters which Connection names or which a backend could take for another.
func FuzzEntry(f *testing.F) {
	f.Add("10.0.0.1, [2001:db8::1]:80 ::ffff:10.0.0.2", "X-Real-IP, keep-alive", "x-real-ip")
	f.Add("fe80::1%eth0,,unknown", "close", "X_Forwarded_For")
	stranger, balancer := netip.MustParseAddr("192.0.2.7"), netip.MustParseAddr("10.0.0.9")
	g := &global{Settings: &model.Settings{Trust: model.Trust{Peers: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}, AddressHeader: "X-Forwarded-For"}}}
	var behind sites
	behind.current.Store(new([]*hostSet))
	f.Fuzz(func(t *testing.T, hops, connection, name string) {
		if !exchange.ValidValue(hops+connection) || !exchange.ValidToken(name) || strings.EqualFold(name, "X-Forwarded-For") {
			return
		}
		enter := func(peer netip.Addr, hops string) *exchange.Exchange {
			x := exchange.New(t.Context(), &exchange.Conn{Peer: netip.AddrPortFrom(peer, 1)}, nil)
			t.Cleanup(x.Release)
			x.Request.Header.AddString("X-Forwarded-For", hops)
			x.Request.Header.AddString("Connection", connection)
			x.Request.Header.AddString(name, "1")
			g.admit(x, &model.Listener{}, &behind)
			return x
		}
		direct, relayed := enter(stranger, hops), enter(balancer, hops+", "+stranger.String())
		if direct.Client.Addr != stranger || relayed.Client.Addr != stranger {
			t.Errorf("the client passes for %s, and for %s behind a balancer", direct.Client.Addr, relayed.Client.Addr)
		}
		if address := enter(balancer, hops).Client.Addr; !address.IsValid() || address.Is4In6() || address.Zone() != "" {
			t.Errorf("the address %s would match no network", address)
		}
		managed := slices.Contains([]string{"upgrade", "host", "connection", "te", "keep-alive", "close"}, strings.ToLower(name))
		named := !managed && exchange.ListHas([]byte(connection), name)
		if (named || strings.ContainsAny(name, "_.")) && direct.Request.Header.Has(name) {
			t.Errorf("%s has entered", name)
		}
	})
}
