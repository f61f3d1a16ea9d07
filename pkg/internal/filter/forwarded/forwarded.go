// Package forwarded tells the backend who the client is and how it came, in
// the headers that ingress-nginx sends. They replace any that the client sent.
package forwarded

import (
	"cmp"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config chooses among the optional headers.
type Config struct {
	// AppendFor adds the peer to the client's X-Forwarded-For, in place of
	// sending the client's address alone.
	AppendFor bool `json:"appendFor,omitempty"`
	// OriginalURI sends the target as X-Original-URI.
	OriginalURI bool `json:"originalURI,omitempty"`
	// ForHeader and HostHeader name what is copied to X-Original-Forwarded-For
	// and -Host, if that is not X-Forwarded-For and -Host.
	ForHeader  string `json:"forHeader,omitempty"`
	HostHeader string `json:"hostHeader,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "forwarded" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	c.ForHeader = cmp.Or(c.ForHeader, "X-Forwarded-For")
	c.HostHeader = cmp.Or(c.HostHeader, "X-Forwarded-Host")
	return &handler{Config: c, next: next}, nil
}

type handler struct {
	Config
	next exchange.Handler
}

var (
	requestID       = []byte("X-Request-ID")
	realIP          = []byte("X-Real-IP")
	forwardedFor    = []byte("X-Forwarded-For")
	forwardedHost   = []byte("X-Forwarded-Host")
	forwardedPort   = []byte("X-Forwarded-Port")
	forwardedProto  = []byte("X-Forwarded-Proto")
	forwardedScheme = []byte("X-Forwarded-Scheme")
	scheme          = []byte("X-Scheme")
	originalURI     = []byte("X-Original-URI")
	originalFor     = []byte("X-Original-Forwarded-For")
	originalHost    = []byte("X-Original-Forwarded-Host")
	// proxy would become HTTP_PROXY in a CGI backend.
	proxy = []byte("Proxy")
)

func (h *handler) Serve(x *exchange.Exchange) {
	client, sent := &x.Client, &x.Request.Header
	set := func(name, value []byte) { x.Outbound.Header.Append(exchange.Field{Name: name, Value: value}) }

	address := x.Build(client.Addr.AppendTo)
	set(requestID, client.RequestID)
	set(realIP, address)
	if h.AppendFor {
		address = x.Build(func(dst []byte) []byte { return appendChain(dst, x) })
	}
	set(forwardedFor, address)
	set(forwardedHost, client.Host)
	set(forwardedPort, client.Port)
	set(forwardedProto, client.Scheme)
	set(forwardedScheme, client.Scheme)
	if h.OriginalURI {
		set(originalURI, x.Request.Target)
	}
	set(scheme, client.Scheme)
	set(originalFor, sent.Joined(h.ForHeader))
	set(originalHost, sent.Joined(h.HostHeader))
	set(proxy, nil)
	h.next.Serve(x)
}

// appendChain appends the client's X-Forwarded-For, whichever header gives the
// client's address, and then the last hop.
func appendChain(dst []byte, x *exchange.Exchange) []byte {
	if earlier := x.Request.Header.Joined("X-Forwarded-For"); len(earlier) > 0 {
		dst = append(append(dst, earlier...), ", "...)
	}
	return x.Client.Peer.AppendTo(dst)
}
