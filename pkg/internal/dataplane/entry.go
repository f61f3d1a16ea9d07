package dataplane

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

const httpsPort = 443

var (
	schemeHTTP  = []byte("http")
	schemeHTTPS = []byte("https")
	noHost      = []byte(model.CatchAll)

	errTwoCredentials = errors.New("the request has two Authorization headers")
)

// door is what decides who and what may enter.
type door struct {
	trust                  *model.Trust
	underscores, anyHeader bool
}

// doorFor returns the settings' door, with what the request's host changes.
func (g *global) doorFor(x *exchange.Exchange, behind *sites) door {
	d := door{&g.Trust, g.AllowUnderscores, g.AllowAnyHeader}
	if !slices.ContainsFunc(behind.sets(), func(set *hostSet) bool { return set.hasOwnDoors.Load() }) {
		return d
	}
	if h, err := behind.find(x.Request.Host); h != nil && err == nil {
		return door{cmp.Or(h.Trust, d.trust), d.underscores || h.AllowUnderscores, d.anyHeader || h.AllowAnyHeader}
	}
	return d
}

// admit is where trust is decided, once: it drops the headers that may not
// enter, and works out who the client is.
func (g *global) admit(x *exchange.Exchange, on *model.Listener, behind *sites) {
	header, door := &x.Request.Header, g.doorFor(x, behind)
	var credentials int
	var odd, connection bool
	for _, field := range header.Fields() {
		odd = odd || !door.allowsName(field.Name)
		if field.Is("Authorization") {
			credentials++
		}
		connection = connection || field.Is("Connection") && !exchange.EqualFold(field.Value, "keep-alive") && !exchange.EqualFold(field.Value, "close")
	}
	if odd {
		header.DelFunc(func(field exchange.Field) bool { return !door.allowsName(field.Name) })
	}
	identify(x, door.trust)
	locate(x, door.trust, on)
	if connection {
		dropConnectionOptions(header)
	}
	if x.Client.RequestID = header.Joined("X-Request-ID"); len(x.Client.RequestID) == 0 && !g.NoRequestID {
		x.Client.RequestID = x.RandomID()
	}
	if credentials > 1 && !x.Answered() {
		x.Fail(http.StatusBadRequest, errTwoCredentials)
	}
}

// allowsName keeps out names that a CGI backend would take for others.
func (d door) allowsName(name []byte) bool {
	for _, b := range name {
		if plain := 'a' <= b|0x20 && b|0x20 <= 'z' || b == '-' || '0' <= b && b <= '9'; !plain {
			if !d.anyHeader && (b != '_' || !d.underscores) {
				return false
			}
		}
	}
	return true
}

// dropConnectionOptions removes the fields that Connection names, before any
// filter relies on them. Our own are set later, out of a client's reach.
func dropConnectionOptions(header *exchange.Header) {
	// A set, since both the options and the fields may number thousands.
	options := map[string]bool{}
	for option := range bytes.SplitSeq(bytes.ToLower(header.Joined("Connection")), []byte{','}) {
		options[string(bytes.Trim(option, " \t"))] = true
	}
	header.DelFunc(func(field exchange.Field) bool {
		kept := field.Is("Upgrade") || field.Is("Host") || field.Is("Connection") || field.Is("TE")
		return !kept && options[string(bytes.ToLower(field.Name))]
	})
}

func trusts(trust *model.Trust, address netip.Addr) bool {
	return slices.ContainsFunc(trust.Peers, func(peers netip.Prefix) bool { return peers.Contains(address) })
}

// identify follows the chain of trusted hops back to the client's address.
func identify(x *exchange.Exchange, trust *model.Trust) {
	address := x.Conn.Peer.Addr()
	if source := x.Conn.ProxySource; source.IsValid() && trusts(trust, address) {
		address = source.Addr()
	}
	x.Client.Peer = address
	if trust.AddressHeader != "" {
		for hops := x.Request.Header.Joined(trust.AddressHeader); trusts(trust, address); {
			hops = bytes.TrimRight(hops, ", ")
			start := bytes.LastIndexAny(hops, ", ") + 1
			earlier, valid := parseHop(string(hops[start:]))
			if !valid {
				break
			}
			address, hops = earlier, hops[:start]
		}
	}
	x.Client.Addr = address
}

func parseHop(text string) (netip.Addr, bool) {
	if text == "" {
		return netip.Addr{}, false
	}
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap(), address.IsValid() && address.Zone() == ""
}

// locate works out the scheme, host and port that the client used.
func locate(x *exchange.Exchange, trust *model.Trust, on *model.Listener) {
	client := &x.Client
	client.Scheme, client.Host = schemeHTTP, x.Request.Authority
	if x.Conn.TLS != nil {
		client.Scheme = schemeHTTPS
	}
	if len(client.Host) == 0 {
		client.Host = noHost
	}
	port := x.Conn.Local.Port()
	if x.Conn.ProxyDestination.IsValid() {
		port = x.Conn.ProxyDestination.Port()
	}
	if port == x.Conn.Local.Port() && on.PublicPort != 0 {
		port = on.PublicPort
	}
	client.Port = x.Build(func(dst []byte) []byte { return strconv.AppendUint(dst, uint64(port), 10) })

	if trust.Forwarded {
		header := &x.Request.Header
		host, _, _ := bytes.Cut(header.Get("X-Forwarded-Host"), []byte{','})
		replace(&client.Host, bytes.TrimSpace(host))
		replace(&client.Scheme, header.Joined("X-Forwarded-Proto"))
		replace(&client.Port, header.Joined("X-Forwarded-Port"))
	}
	if x.Conn.ProxyDestination.Port() == httpsPort {
		client.Scheme = schemeHTTPS
	}
}

func replace(value *[]byte, with []byte) {
	if len(with) > 0 {
		*value = with
	}
}
