// Package external asks an authentication service about each request.
package external

import (
	"time"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/model"
)

// Config describes the call to the service, and what is taken from its reply.
// The call carries the client's headers and no body. A reply of 2xx admits the
// request, 401 and 403 refuse it, and anything else is a 500.
type Config struct {
	URL model.Template `json:"url"`
	// NamedBy says whose URL it is. A tenant's may not be local to the proxy.
	NamedBy   filter.Author   `json:"namedByOperator,omitempty"`
	Transport model.Transport `json:"transport,omitzero"`
	// Method is GET if empty.
	Method string `json:"method,omitempty"`

	// Before runs first. A status that it returns stands for the service's.
	Before []script.Step `json:"before,omitempty"`
	// Headers replace the client's, and earlier ones of the same name. An empty
	// value only removes.
	Headers []model.NamedValue `json:"headers,omitempty"`

	// OnlyOK makes every 2xx but 200 a failure.
	OnlyOK bool `json:"onlyOK,omitempty"`
	// ResponseHeaders reach the backend from the reply, and never from the client.
	ResponseHeaders []string `json:"responseHeaders,omitempty"`
	// Keep sets variables, with those of the $upstream_ family taken from the reply.
	Keep []model.NamedValue `json:"keep,omitempty"`
	// AlwaysSetCookie relays the reply's cookies with errors too.
	AlwaysSetCookie bool `json:"alwaysSetCookie,omitempty"`

	Cache *Cache `json:"cache,omitempty"`
	// Filters run around each call that is sent, such as an access log.
	Filters []model.Filter `json:"filters,omitempty"`
}

// Cache keeps replies for each route and key. A reply's own caching headers
// come before Lifetimes, and one that sets a cookie is never kept.
type Cache struct {
	Key       model.Template `json:"key"`
	Lifetimes []Lifetime     `json:"lifetimes,omitempty"`
}

// Lifetime is how long replies are kept. The first that fits a reply counts.
type Lifetime struct {
	// Statuses, if empty, is every status.
	Statuses []int         `json:"statuses,omitempty"`
	For      time.Duration `json:"for"`
}
