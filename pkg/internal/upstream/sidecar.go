package upstream

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

const destinationHeader = "l5d-dst-override"

// Sidecar is a Linkerd proxy in ingress mode, beside this one. It sends a request wherever l5d-dst-override
// says, under our identity, so nobody else may write that header. A nil one is no sidecar.
type Sidecar struct {
	ClusterDomain string
	// Skipped are the ports whose connections go past it.
	Skipped PortRanges
}

// destinationOf returns the header's value for a backend, or nil to keep to the endpoint that was picked.
func (s *Sidecar) destinationOf(config *model.Backend) []byte {
	service, port, found := strings.Cut(config.Service, ":")
	if s == nil || !found || config.Balancing.Cookie != nil || config.Balancing.Hash != nil {
		return nil
	}
	return []byte(service + ".svc." + s.ClusterDomain + ":" + port)
}

// direct replaces what the client or a filter put in the header.
func (s *Sidecar) direct(x *exchange.Exchange, destination []byte, readable bool) {
	if s == nil {
		return
	}
	if !readable {
		destination = nil
	}
	x.Outbound.Header.Set(destinationHeader, destination)
}

// checkRelay refuses to hand the sidecar bytes that a client chose, since they may be a request with that header.
func (s *Sidecar) checkRelay(address string) error {
	if s == nil {
		return nil
	}
	_, text, _ := net.SplitHostPort(address)
	if port, err := parsePort(text); err == nil && s.Skipped.has(port) {
		return nil
	}
	return fmt.Errorf("a TCP stream could steer the Linkerd sidecar; add port %s to the proxy's skipped outbound ports", text)
}

// PortRanges is a list as Linkerd's annotations write it: "25,8000-8100". It is a flag's value.
type PortRanges []portRange

type portRange struct{ first, last uint16 }

func (p PortRanges) has(port uint16) bool {
	return slices.ContainsFunc(p, func(r portRange) bool { return r.first <= port && port <= r.last })
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *PortRanges) UnmarshalText(text []byte) error {
	*p = nil
	for item := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' }) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := parsePort(from)
		last, lastErr := parsePort(to)
		if firstErr != nil || lastErr != nil || first > last {
			return fmt.Errorf("%q is not a port or a range such as 8000-8100", item)
		}
		*p = append(*p, portRange{first, last})
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (p PortRanges) MarshalText() ([]byte, error) {
	items := make([]string, len(p))
	for i, r := range p {
		items[i] = fmt.Sprintf("%d-%d", r.first, r.last)
	}
	return []byte(strings.Join(items, ",")), nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	return uint16(port), err
}
