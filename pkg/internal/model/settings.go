package model

import (
	"net/netip"
	"time"
)

// Settings hold for a whole group of proxies.
type Settings struct {
	Group string `json:"group,omitempty"`

	Client    ClientLimits `json:"client,omitzero"`
	Trust     Trust        `json:"trust,omitzero"`
	TLS       ServerTLS    `json:"tls,omitzero"`
	Keepalive Keepalive    `json:"keepalive,omitzero"`

	// Request headers are dropped unless their names are letters, digits and
	// hyphens. These two let underscores, or any valid name, through.
	AllowUnderscores bool `json:"allowUnderscores,omitempty"`
	AllowAnyHeader   bool `json:"allowAnyHeader,omitempty"`
	// NoRequestID leaves a request without an ID if its client sent none.
	NoRequestID bool `json:"noRequestID,omitempty"`

	DisableHTTP2 bool `json:"disableHTTP2,omitempty"`
	// HTTP2Streams bounds the open streams of a connection; zero is 128.
	HTTP2Streams int `json:"http2Streams,omitempty"`

	// AllowLocalTargets lets a target that a tenant names be a loopback or
	// link-local address.
	AllowLocalTargets bool `json:"allowLocalTargets,omitempty"`
	// ResolveIPv4Only asks for no IPv6 addresses of such targets.
	ResolveIPv4Only bool `json:"resolveIPv4Only,omitempty"`

	// DrainTimeout bounds the wait for open requests on exit; zero is 4 minutes.
	DrainTimeout time.Duration `json:"drainTimeout,omitempty"`

	// Closed, if set, is why every HTTP request gets 503.
	Closed string `json:"closed,omitempty"`
	// Filters run around every HTTP request, before a host is chosen. They
	// also see the requests that were refused on entry, already answered.
	Filters []Filter `json:"filters,omitempty"`
}

// Key implements Resource.
func (s *Settings) Key() Key { return Key{Kind: KindSettings, Group: s.Group} }

// ClientLimits bound what a client may take. Zero is the default in brackets.
type ClientLimits struct {
	// HeaderTimeout is for a whole request head, and for a handshake [60 s].
	HeaderTimeout time.Duration `json:"headerTimeout,omitempty"`
	// BodyTimeout and SendTimeout are the longest stalls of a client that is
	// sending its body, and of one that is taking its response [60 s].
	BodyTimeout time.Duration `json:"bodyTimeout,omitempty"`
	SendTimeout time.Duration `json:"sendTimeout,omitempty"`
	// IdleTimeout is the wait for the next request [75 s].
	IdleTimeout time.Duration `json:"idleTimeout,omitempty"`
	// Requests is the number served on one connection [1000].
	Requests int `json:"requests,omitempty"`
	// LineBytes bounds the request line and each header [8 KiB], and
	// HeaderBytes all of them [32 KiB].
	LineBytes   int `json:"lineBytes,omitempty"`
	HeaderBytes int `json:"headerBytes,omitempty"`
}

// Trust says what is believed about a client that is behind a balancer.
type Trust struct {
	// Peers may name the client's address: in a PROXY header, or in
	// AddressHeader, which is read from the right past addresses in Peers.
	Peers []netip.Prefix `json:"peers,omitempty"`
	// AddressHeader is empty where no header is believed.
	AddressHeader string `json:"addressHeader,omitempty"`
	// Forwarded believes X-Forwarded-Proto, -Host and -Port from any peer.
	Forwarded bool `json:"forwarded,omitempty"`
}

// ServerTLS configures handshakes with clients. Zero values are Go's defaults.
type ServerTLS struct {
	// DefaultCertificate is a Secret; without it a self-signed one is shown.
	DefaultCertificate string `json:"defaultCertificate,omitempty"`
	// RejectUnknown refuses a handshake for a name that only the catch-all has.
	RejectUnknown bool `json:"rejectUnknown,omitempty"`

	MinVersion   uint16   `json:"minVersion,omitempty"`
	MaxVersion   uint16   `json:"maxVersion,omitempty"`
	CipherSuites []uint16 `json:"cipherSuites,omitempty"`
	Curves       []uint16 `json:"curves,omitempty"`

	// SessionLifetime is how long a session can be resumed; zero is never.
	SessionLifetime time.Duration `json:"sessionLifetime,omitempty"`
	// TicketKey is a Secret whose opaque value lets replicas resume each
	// other's sessions.
	TicketKey string `json:"ticketKey,omitempty"`
	// StapleOCSP fetches revocation status in the background, and staples it.
	StapleOCSP bool `json:"stapleOCSP,omitempty"`
}
