package model

// CatchAll is the name of the host that takes what no other host does.
const CatchAll = "_"

// Host is one virtual host with its routes.
//
// A request's host is looked up in this order: a name, an exact alias, the
// longest wildcard alias, a wildcard name, a pattern alias, the catch-all.
// Where hosts share an alias, the one whose name sorts first has it.
type Host struct {
	Group   string `json:"group,omitempty"`
	HostSet string `json:"hostSet"`
	// Name is in lower case. In "*.example.com" the star is one label.
	Name string `json:"name"`
	// Aliases are more names. "*.example.com" and "www.example.*" take any
	// number of labels, and ".example.com" also takes example.com itself.
	Aliases        []string  `json:"aliases,omitempty"`
	PatternAliases []Pattern `json:"patternAliases,omitempty"`

	TLS HostTLS `json:"tls,omitzero"`
	// Stream, on a TLS listener or one with Passthrough, takes the connections
	// whose server name leads to this host. They stay unopened, unless the host
	// has TLS.Certificates.
	Stream *Stream `json:"stream,omitempty"`
	// Client overrides the fields of Settings.Client that it sets.
	Client ClientLimits `json:"client,omitzero"`

	// Trust replaces that of the settings, and the other two add to theirs.
	Trust            *Trust `json:"trust,omitempty"`
	AllowUnderscores bool   `json:"allowUnderscores,omitempty"`
	AllowAnyHeader   bool   `json:"allowAnyHeader,omitempty"`

	// Closed, if set, is why every request gets 503.
	Closed string `json:"closed,omitempty"`
	// Filters run before a route is chosen.
	Filters []Filter `json:"filters,omitempty"`
	// Routes are in order of precedence: the first that matches wins.
	Routes []Route `json:"routes,omitempty"`
	// FallThrough hands a request that no route matches to the next host in
	// the order above. Otherwise it gets 404.
	FallThrough bool `json:"fallThrough,omitempty"`
}

// Key implements Resource.
func (h *Host) Key() Key {
	return Key{Kind: KindHost, Group: h.Group, HostSet: h.HostSet, Name: h.Name}
}

// HostTLS is what a host adds to Settings.TLS.
type HostTLS struct {
	// Names are the server names that have a certificate assigned. A handshake
	// looks for its exact name, then a one-label wildcard, and else takes the
	// default certificate.
	Names []string `json:"names,omitempty"`
	// Certificate is the Secret for Names; empty is the default certificate.
	Certificate string `json:"certificate,omitempty"`
	// Certificates, which are Secrets, come before all that, for every server
	// name that leads to this host. The first that suits the client is shown.
	Certificates []string `json:"certificates,omitempty"`
	// Realm, if set, has a request answered 421 unless the server name of its
	// connection leads to a host of the same realm.
	Realm string `json:"realm,omitempty"`
	// CipherSuites replaces those of the settings.
	CipherSuites []uint16 `json:"cipherSuites,omitempty"`
	// ClientAuthorities, a Secret, makes the handshake ask for a certificate
	// from its authorities. Checking the answer is left to a filter.
	ClientAuthorities string `json:"clientAuthorities,omitempty"`
	// RequireClient fails the handshake without such a certificate. Give the
	// host a Realm too, or a connection opened for another host could reach it.
	RequireClient bool `json:"requireClient,omitempty"`
}
