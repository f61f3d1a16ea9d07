package access

import (
	"net/http"
	"net/netip"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// AddressRule admits or refuses the clients in a network.
type AddressRule struct {
	Allow bool `json:"allow,omitempty"`
	// Network, if unset, is every address.
	Network netip.Prefix `json:"network,omitzero"`
}

// String returns the rule as nginx writes it.
func (r AddressRule) String() string {
	verb, whom := "deny ", "all"
	if r.Allow {
		verb = "allow "
	}
	if r.Network.IsValid() {
		whom = r.Network.String()
	}
	return verb + whom
}

// addressRules lets the first rule that covers the client decide.
type addressRules []AddressRule

func (rules addressRules) Check(x *exchange.Exchange) int {
	client := x.Client.Addr.Unmap().WithZone("")
	for _, rule := range rules {
		switch {
		case rule.Network.IsValid() && !rule.Network.Contains(client):
		case rule.Allow:
			return http.StatusOK
		default:
			return http.StatusForbidden
		}
	}
	return abstain
}
