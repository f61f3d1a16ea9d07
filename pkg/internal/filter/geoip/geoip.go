// Package geoip gives the $geoip2_* variables their values, from MaxMind
// databases that the operator mounts.
package geoip

import (
	"fmt"
	"path/filepath"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config names the databases. One that cannot be read leaves its variables empty.
type Config struct {
	// Directory holds EDITION.mmdb for each of Editions.
	Directory string   `json:"directory"`
	Editions  []string `json:"editions"`
	// Reload is how often the files are checked for change; zero is never.
	Reload time.Duration `json:"reload,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "geoip" }

type databaseKey struct {
	path   string
	reload time.Duration
}

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	source := variables{}
	for _, edition := range c.Editions {
		if !Known(edition) {
			return nil, fmt.Errorf("unknown edition %q", edition)
		}
		key := databaseKey{filepath.Join(c.Directory, edition+".mmdb"), c.Reload}
		db, err := filter.Shared(env, key, func() (*database, error) { return open(key.path, key.reload, env.Logger()), nil })
		if err != nil {
			return nil, err
		}
		for name, field := range editions[edition] {
			source[name] = variable{db, field}
		}
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		x.Vars.AddSource(source)
		next.Serve(x)
	}), nil
}

type variable struct {
	db    *database
	field field
}

// variables looks an address up only when a variable is used.
type variables map[string]variable

// Variable implements exchange.VariableSource.
func (v variables) Variable(x *exchange.Exchange, name string) ([]byte, bool) {
	found, known := v[name]
	if !known {
		return nil, false
	}
	return found.db.lookup(x.Client.Addr, found.field), true
}
