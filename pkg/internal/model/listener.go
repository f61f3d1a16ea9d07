package model

import (
	"net/netip"
	"time"
)

// ListenerProtocol is what a listener's clients speak.
type ListenerProtocol string

// The protocols of listeners.
const (
	ListenHTTP  ListenerProtocol = "HTTP"
	ListenHTTPS ListenerProtocol = "HTTPS"
	// ListenTLS serves only the hosts that have a Stream.
	ListenTLS ListenerProtocol = "TLS"
	ListenTCP ListenerProtocol = "TCP"
	ListenUDP ListenerProtocol = "UDP"
)

// Listener is a port. Its socket and connections outlive every change but one
// of the port or the addresses.
type Listener struct {
	Group    string           `json:"group,omitempty"`
	Name     string           `json:"name"`
	Protocol ListenerProtocol `json:"protocol"`
	// Port zero is any free one.
	Port uint16 `json:"port"`
	// Addresses to bind; none is all, of both families. 0.0.0.0 and :: are all
	// of one family. An address given to the proxy's process comes first.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// ProxyProtocol requires a PROXY header on every connection.
	ProxyProtocol bool `json:"proxyProtocol,omitempty"`
	// ProxyHeaderTimeout is the wait for it; zero is that for a request's head.
	ProxyHeaderTimeout time.Duration `json:"proxyHeaderTimeout,omitempty"`

	// HostSet names the hosts that an HTTP or HTTPS listener serves.
	HostSet string `json:"hostSet,omitempty"`
	// Joins names a listener of the same protocol whose sockets this one shares,
	// in place of its own. Its hosts are asked first, and what they leave
	// unanswered goes on to those of the other.
	Joins string `json:"joins,omitempty"`
	// StrictTLS refuses a handshake unless its host has TLS.Certificates.
	StrictTLS bool `json:"strictTLS,omitempty"`
	// HTTP3 serves an HTTPS listener's hosts over QUIC too, on the same UDP
	// port, and advertises that under the public port.
	HTTP3 bool `json:"http3,omitempty"`
	// PublicPort is reported to backends in place of Port, if set.
	PublicPort uint16 `json:"publicPort,omitempty"`
	// Passthrough reads the server name first, for the hosts that have a Stream.
	Passthrough bool `json:"passthrough,omitempty"`

	// Stream says where a TCP or UDP listener relays to.
	Stream *Stream `json:"stream,omitempty"`
}

// Key implements Resource.
func (l *Listener) Key() Key { return Key{Kind: KindListener, Group: l.Group, Name: l.Name} }

// Stream relays connections or datagrams to a backend.
type Stream struct {
	// Backends share the sessions as those of a route share requests. One with a
	// Status, or none at all, refuses its sessions.
	Backends []RouteBackend `json:"backends,omitempty"`
	Origin   Origin         `json:"origin,omitzero"`
	// Filters run once around each session, on an exchange with no request
	// whose protocol is "TCP" or "UDP". A refusal ends the session.
	Filters []Filter `json:"filters,omitempty"`
	// ExactName keeps a host's stream from its aliases, and from names under a wildcard.
	ExactName bool `json:"exactName,omitempty"`
	// SendProxyProtocol opens each backend connection with a PROXY v1 header.
	SendProxyProtocol bool `json:"sendProxyProtocol,omitempty"`
	// IdleTimeout ends a session that is silent both ways; zero is 10 minutes.
	IdleTimeout time.Duration `json:"idleTimeout,omitempty"`
	// ConnectTimeout is 5 s if zero.
	ConnectTimeout time.Duration `json:"connectTimeout,omitempty"`
	// Retry applies to failed connects.
	Retry Retry `json:"retry,omitzero"`
	// Responses is the number of datagrams expected for each one sent, after
	// which a UDP session ends. Nil leaves that to the time-out.
	Responses *int `json:"responses,omitempty"`
}
