package model

import "encoding/json"

// Filter is one step on a request's way. Filters run in the order of the list
// in package filter, whatever their order here; those of one kind keep theirs.
type Filter struct {
	Kind   string          `json:"kind"`
	Config json.RawMessage `json:"config,omitempty"`
}

// FilterConfig is the typed configuration of a filter: plain data.
type FilterConfig interface {
	Kind() string
}

// NewFilter encodes a filter's configuration.
func NewFilter(config FilterConfig) Filter {
	return Filter{Kind: config.Kind(), Config: marshal(config)}
}
