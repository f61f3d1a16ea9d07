// Package respond answers an admitted request without a backend.
package respond

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config gives the answer, whose body is empty unless Connections is set.
type Config struct {
	Status      int    `json:"status"`
	ContentType string `json:"contentType,omitempty"`
	// Connections makes the body the counts of nginx's status page, in its format.
	Connections bool `json:"connections,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "respond" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, _ exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		var body []byte
		if c.Connections {
			n := env.Connections()
			body = fmt.Appendf(nil, "Active connections: %d \nserver accepts handled requests\n %d %d %d \nReading: %d Writing: %d Waiting: %d \n",
				n.Active, n.Accepted, n.Accepted, n.Requests, n.Reading, n.Writing, n.Waiting)
		}
		x.Respond(c.Status, c.ContentType, body)
	}), nil
}
