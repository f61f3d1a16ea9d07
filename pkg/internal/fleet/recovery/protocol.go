// Package recovery gives a bootstrap token to a site that has lost its credential but still has its key.
//
// Neither side trusts the connection. The site sends only a signature, and the
// token comes sealed to its key and is only ever shown to the hub's API server.
package recovery

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

const (
	noncePath = "/v1/nonce"
	tokenPath = "/v1/token"

	maxRequest = 1 << 10
	maxAnswer  = 16 << 10
)

// proof is the body of a request for a token.
type proof struct {
	Site      identity.Site `json:"site"`
	Nonce     string        `json:"nonce"`
	Signature []byte        `json:"signature"`
}

func (p proof) signed() []byte {
	return fmt.Appendf(nil, "lintel fleet recovery 1 %q %q %q", p.Site.Name, p.Site.UID, p.Nonce)
}
