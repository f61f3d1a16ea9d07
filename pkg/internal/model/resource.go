// Package model describes what a proxy serves, as a set of keyed and
// content-hashed resources. It knows nothing of Ingress or Gateway API.
package model

import (
	"cmp"
	"strings"
)

// Kind names a type of resource.
type Kind string

// The kinds of resource.
const (
	KindSettings Kind = "Settings"
	KindListener Kind = "Listener"
	KindHost     Kind = "Host"
	KindBackend  Kind = "Backend"
	KindSecret   Kind = "Secret"
)

// Key identifies a resource.
type Key struct {
	Kind Kind `json:"kind"`
	// Group is the set of proxies that serves the resource. The proxies of
	// the Ingress class are the empty group.
	Group string `json:"group,omitempty"`
	// HostSet is set for hosts alone, and ties them to their listeners.
	HostSet string `json:"hostSet,omitempty"`
	Name    string `json:"name,omitempty"`
}

// String is for people; it is never parsed.
func (k Key) String() string {
	parts := []string{string(k.Kind)}
	for _, part := range []string{k.Group, k.HostSet, k.Name} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

// Compare orders keys by kind, group, host set and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(k.Kind, other.Kind),
		cmp.Compare(k.Group, other.Group),
		cmp.Compare(k.HostSet, other.HostSet),
		cmp.Compare(k.Name, other.Name),
	)
}

// Resource is one of *Settings, *Listener, *Host, *Backend and *Secret.
type Resource interface {
	Key() Key
}
