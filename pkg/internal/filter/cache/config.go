// Package cache keeps backends' responses in memory, by the rules of nginx's
// proxy_cache. Entries are never shared between namespaces, whatever their keys.
package cache

import (
	"time"

	"lintel.dev/lintel/pkg/internal/model"
)

// MaxBodyBytes bounds the body of one entry. A larger one is passed on uncached.
const MaxBodyBytes = 8 << 20

// Config configures the filter.
type Config struct {
	Zone Zone           `json:"zone"`
	Key  model.Template `json:"key"`
	// Post caches that method too, beside GET and HEAD.
	Post bool `json:"post,omitempty"`
	// Lifetimes are for responses that state none; the first that fits counts.
	Lifetimes []Lifetime `json:"lifetimes,omitempty"`
	// Ignore lists the response headers that have no say in caching.
	Ignore []string `json:"ignore,omitempty"`
	// If any of Bypass is neither empty nor 0, the cache is not read; if any of
	// NoStore is, it is not written.
	Bypass  []model.Template `json:"bypass,omitempty"`
	NoStore []model.Template `json:"noStore,omitempty"`
	// MinUses is the number of requests for a key before its response is kept.
	MinUses int `json:"minUses,omitempty"`
	// LockTimeout, if set, is how long a request waits for another that is
	// already fetching the same new entry.
	LockTimeout time.Duration `json:"lockTimeout,omitempty"`
	// Revalidate renews an expired entry with a conditional request.
	Revalidate bool  `json:"revalidate,omitempty"`
	Stale      Stale `json:"stale,omitzero"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "cache" }

// Zone is a store. Routes with equal zones share one.
type Zone struct {
	Name string `json:"name"`
	// Bytes bounds the entries, and once more the bodies that are still arriving.
	Bytes int64 `json:"bytes"`
	// Inactive is how long an entry that nobody asks for is kept.
	Inactive time.Duration `json:"inactive"`
}

// Lifetime is how long a response stays fresh. No statuses is any.
type Lifetime struct {
	Statuses []int         `json:"statuses,omitempty"`
	For      time.Duration `json:"for"`
}

// Stale says when an expired entry may be served.
type Stale struct {
	OnError   bool  `json:"onError,omitempty"`
	OnTimeout bool  `json:"onTimeout,omitempty"`
	OnStatus  []int `json:"onStatus,omitempty"`
	// Updating is while another request renews it. With Background, the request
	// that starts the renewal does not wait for it either.
	Updating   bool `json:"updating,omitempty"`
	Background bool `json:"background,omitempty"`
}
