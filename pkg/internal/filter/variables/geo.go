package variables

import (
	"net/netip"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// Geo gives the value of the narrowest network that holds an address.
type Geo struct {
	// Networks are masked.
	Networks map[netip.Prefix]string `json:"networks,omitempty"`
	Default  string                  `json:"default,omitempty"`
}

func (g *Geo) compile() table {
	var lengths []int
	for network := range g.Networks {
		lengths = append(lengths, network.Bits())
	}
	slices.Sort(lengths)
	lengths = slices.Compact(lengths)

	return func(_ *exchange.Exchange, subject []byte) []byte {
		address, err := netip.ParseAddr(string(subject))
		if err != nil {
			address = netip.AddrFrom4([4]byte{255, 255, 255, 255}) // as nginx does
		}
		for _, length := range slices.Backward(lengths) {
			// A length that is too long for the family gives no network.
			network, _ := address.Unmap().Prefix(length)
			if value, found := g.Networks[network]; found {
				return []byte(value)
			}
		}
		return []byte(g.Default)
	}
}
