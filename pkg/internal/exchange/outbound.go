package exchange

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"
)

// Outbound is how the request to the backend differs from the client's.
type Outbound struct {
	// Header replaces the client's fields of the same names. A field with an
	// empty value is not sent, and so only removes the client's.
	Header Header
	// Host and Target replace the request's, if set. Target is sent as it is.
	Host, Target []byte
	// Backend, if set, picks one of the route's backends by name.
	Backend string
	// Address and TLS are for a direct call. See SetURL.
	Address string
	TLS     bool
}

// ErrBadURL is returned for what is not an absolute HTTP or HTTPS URL.
var ErrBadURL = errors.New("not an http:// or https:// URL with a host")

// SetURL aims a direct call at an absolute URL, which must last as long as the
// exchange. If the URL has no path or query, the request's own are sent.
func (o *Outbound) SetURL(url []byte) error {
	scheme, rest, _ := bytes.Cut(url, []byte("://"))
	secure := EqualFold(scheme, "https")
	authority, target := rest, []byte(nil)
	if end := bytes.IndexAny(rest, "/?"); end >= 0 {
		authority, target = rest[:end], rest[end:]
	}
	host := WithoutPort(authority)
	port, hasPort := strings.CutPrefix(string(authority[len(host):]), ":")
	if !secure && !EqualFold(scheme, "http") || !dialable(host) || port != "" && !hasPort || !all(authority, &authorityByte) {
		return ErrBadURL
	}
	switch {
	case port != "":
	case secure:
		port = "443"
	default:
		port = "80"
	}
	if len(target) > 0 && target[0] == '?' {
		target = append([]byte{'/'}, target...)
	}
	o.Address = net.JoinHostPort(strings.Trim(string(host), "[]"), port)
	o.TLS, o.Host, o.Target = secure, authority, target
	return nil
}

// dialable allows brackets only around an IPv6 address. Without them "]" would be the empty host, which is this machine.
func dialable(host []byte) bool {
	if len(host) == 0 || host[0] != '[' {
		return len(host) > 0 && !bytes.ContainsAny(host, "[]")
	}
	address, err := netip.ParseAddr(string(host[1 : len(host)-1]))
	return err == nil && address.Is6()
}

// Reset undoes all changes.
func (o *Outbound) Reset() {
	o.Header.Clear()
	*o = Outbound{Header: o.Header}
}

// AppendOutboundTarget appends the target that the backend is to get.
func (x *Exchange) AppendOutboundTarget(dst []byte) []byte {
	switch r := &x.Request; {
	case len(x.Outbound.Target) > 0:
		return appendEscaped(dst, x.Outbound.Target, &targetByte)
	case !r.Rewritten:
		return append(dst, r.Target...)
	case len(r.Query) == 0:
		return AppendEscapedPath(dst, r.Path)
	default:
		return appendEscaped(append(AppendEscapedPath(dst, r.Path), '?'), r.Query, &targetByte)
	}
}

// AppendOutboundHost appends the Host that the backend is to get.
func (x *Exchange) AppendOutboundHost(dst []byte) []byte {
	host := x.Outbound.Header.Get("Host")
	if len(host) == 0 {
		host = x.Outbound.Host
	}
	if len(host) == 0 {
		host = x.Client.Host
	}
	return appendEscaped(dst, host, &targetByte)
}

// Upstream records what happened on the backend's side.
type Upstream struct {
	// Name is the label of the route's first backend. Alternative is that of
	// the backend that was used, if it was another.
	Name, Alternative string
	Attempts          []Attempt
	// Header is that of the backend's last response, as it came.
	Header Header
}

// Attempt is one try at one endpoint.
type Attempt struct {
	Address string
	// Status is the backend's, or 502 or 504 if it gave none.
	Status int
	// Connect, Header and Total are measured from Start. Total and the counts
	// of bytes are final for a Finisher.
	Start                  time.Time
	Connect, Header, Total time.Duration
	Sent, Received, Body   int64
}
