// Package accesslog is not built yet, and closes whatever asks for it.
package accesslog

import (
	"errors"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config configures the filter.
type Config struct{}

// Kind implements filter.Config.
func (Config) Kind() string { return "accesslog" }

// Build implements filter.Config.
func (Config) Build(filter.Env, exchange.Handler) (exchange.Handler, error) {
	return nil, errors.New("not built yet")
}
