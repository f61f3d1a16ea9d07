// Package ratelimit bounds the rate of requests, and the number in flight, for
// each client. Every proxy counts for itself, unless a Quota names a Redis.
package ratelimit

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"net/netip"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config lists the limits that a request must all be within. Rates come first.
type Config struct {
	Rates       []Rate        `json:"rates,omitempty"`
	Connections []Connections `json:"connections,omitempty"`
}

// Limit is what the two kinds of limit have in common.
type Limit struct {
	// Zone names the counts. Limits of one kind and zone share them, on any
	// route and across changes of configuration.
	Zone string `json:"zone"`
	// Key tells clients apart. Where it is empty the limit does not apply.
	Key    model.Template `json:"key"`
	Exempt []netip.Prefix `json:"exempt,omitempty"`
	// Status is that of a refusal; zero is 503.
	Status int `json:"status,omitempty"`
	// DryRun counts and sets the status variable, but holds no request up.
	DryRun bool `json:"dryRun,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "ratelimit" }

// Empty reports whether there is no limit, and so no need for the filter.
func (c Config) Empty() bool { return len(c.Rates) == 0 && len(c.Connections) == 0 }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	next, err := buildConnections(c.Connections, env, next)
	if err != nil {
		return nil, err
	}
	return buildRates(c.Rates, env, next)
}

// The values of $limit_req_status and $limit_conn_status.
var (
	passed         = []byte("PASSED")
	delayed        = []byte("DELAYED")
	delayedDryRun  = []byte("DELAYED_DRY_RUN")
	rejected       = []byte("REJECTED")
	rejectedDryRun = []byte("REJECTED_DRY_RUN")
)

var errOverLimit = errors.New("the client is over the limit")

// client stands for a key, so that a long key takes no more memory than a
// short one. The seed keeps anyone from aiming at another's hash.
type client uint64

var seed = maphash.MakeSeed()

type limit struct {
	Limit
	key   vars.Text
	cause error
}

func (l Limit) compile() limit {
	return limit{Limit: l, key: vars.Compile(l.Key), cause: fmt.Errorf("%w %s", errOverLimit, l.Zone)}
}

func (l *limit) clientOf(x *exchange.Exchange) (_ client, limited bool) {
	address := x.Client.Addr.Unmap().WithZone("")
	if slices.ContainsFunc(l.Exempt, func(network netip.Prefix) bool { return network.Contains(address) }) {
		return 0, false
	}
	key := l.key.Expand(x)
	return client(maphash.Bytes(seed, key)), len(key) > 0
}

func (l *limit) refuse(x *exchange.Exchange, variable string) {
	x.Vars.Set(variable, rejected)
	x.Fail(cmp.Or(l.Status, http.StatusServiceUnavailable), l.cause)
}

// counted reports whether a rerouted request has been through such limits before.
func counted(x *exchange.Exchange, variable string) bool {
	return x.Internal && x.Variable(variable) != nil
}
