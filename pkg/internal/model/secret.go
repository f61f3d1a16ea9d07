package model

import (
	"fmt"
	"io"
)

const redacted = "[redacted]"

// Sensitive is a value that no log or dump may show. It belongs in a Secret:
// anywhere else it is encoded redacted, and never reaches the proxy.
type Sensitive []byte

// Format hides the value from every fmt verb.
func (Sensitive) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, redacted) }

// MarshalJSON hides the value from dumps and structured logs.
func (Sensitive) MarshalJSON() ([]byte, error) { return marshal(redacted), nil }

// Secret is key material that other resources refer to by name. When it
// changes, the proxy rebuilds whatever read it.
type Secret struct {
	Group string `json:"group,omitempty"`
	Name  string `json:"name"`

	// Certificate is a PEM chain, leaf first, and PrivateKey its PEM key.
	Certificate []byte    `json:"certificate,omitempty"`
	PrivateKey  Sensitive `json:"privateKey,omitempty"`
	// Authorities and Revocations are PEM certificates and CRLs that peers
	// are checked against.
	Authorities []byte `json:"authorities,omitempty"`
	Revocations []byte `json:"revocations,omitempty"`
	// Opaque is a value whose format its reader knows, such as a password
	// file or a session ticket key.
	Opaque Sensitive `json:"opaque,omitempty"`
}

// Key implements Resource.
func (s *Secret) Key() Key { return Key{Kind: KindSecret, Group: s.Group, Name: s.Name} }

// revealedSecret shadows the sensitive fields with plain ones, for the wire.
type revealedSecret struct {
	*Secret
	PrivateKey []byte `json:"privateKey,omitempty"`
	Opaque     []byte `json:"opaque,omitempty"`
}

func (s *Secret) revealed() revealedSecret {
	return revealedSecret{Secret: s, PrivateKey: s.PrivateKey, Opaque: s.Opaque}
}
