package exchange

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/netip"
	"sync"
	"sync/atomic"
)

// Conn is what is known of a client's connection. Requests share it, on HTTP/2
// at the same time.
type Conn struct {
	// ID is a serial number, and Requests counts the requests so far.
	ID       uint64
	Requests atomic.Int64
	// Peer and Local are the ends of the socket.
	Peer, Local netip.AddrPort
	// ProxySource and ProxyDestination are those of a PROXY header, if valid.
	ProxySource, ProxyDestination netip.AddrPort
	// TLS is nil on a plain connection. Its peer certificates are unverified.
	TLS *tls.ConnectionState
	// Destination is what the connection was accepted for: hosts, or a relay. It
	// follows the first list of filters.
	Destination Handler
	// Memo lets a filter keep what it worked out about this connection, under
	// a key of its own type.
	Memo sync.Map
}

// Client is who is asking and how they reached the edge. It is decided once,
// on entry, from the connection and whichever headers are trusted.
type Client struct {
	// Addr is the address for allow lists, limits and logs.
	Addr netip.Addr
	// Peer is the last hop: the socket's peer, or the source of a PROXY header.
	Peer netip.Addr
	// Scheme, Host (with its port, if given) and Port are as the client saw them.
	Scheme, Host, Port []byte
	// RequestID is the client's X-Request-ID, or one made for it.
	RequestID []byte
}

// RandomID returns 32 hex digits that are this exchange's own.
func (x *Exchange) RandomID() []byte {
	if x.randomID == nil {
		var random [16]byte
		binary.LittleEndian.PutUint64(random[:], rand.Uint64())  //nolint:gosec // unique, not secret
		binary.LittleEndian.PutUint64(random[8:], rand.Uint64()) //nolint:gosec // unique, not secret
		x.randomID = x.Build(func(dst []byte) []byte { return hex.AppendEncode(dst, random[:]) })
	}
	return x.randomID
}
