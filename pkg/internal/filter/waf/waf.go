// Package waf runs ModSecurity rules on requests and responses, with Coraza.
package waf

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/corazawaf/coraza/v3/types"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/waf/ruleset"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config is the rules of a route. Routes with equal rules share their compiled form.
type Config struct {
	Rules ruleset.Source `json:"rules"`
	// TransactionID identifies a request in the logs. Empty is its request ID.
	TransactionID model.Template `json:"transactionID,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "waf" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	rules, err := filter.Shared(env, c.Rules, c.Rules.Compile)
	if err != nil {
		return nil, err
	}
	if c.TransactionID == nil {
		c.TransactionID = model.Template{{Variable: "req_id"}}
	}
	return &handler{rules: rules, id: vars.Compile(c.TransactionID), logger: env.Logger(), quiet: env.DryRun(), next: next}, nil
}

type handler struct {
	rules  *ruleset.Set
	id     vars.Text
	logger *zap.Logger
	quiet  bool
	next   exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	tx := h.rules.NewTransactionWithID(cmp.Or(string(h.id.Expand(x)), string(x.RandomID())))
	x.OnFinish(exchange.FinisherFunc(func(x *exchange.Exchange) { h.finish(x, tx) }))
	if !tx.IsRuleEngineOff() && !admitRequest(x, tx) {
		return
	}
	h.next.Serve(x)
	if !tx.IsRuleEngineOff() && !x.Rerouted() {
		inspectResponse(x, tx)
	}
}

// stop answers in place of the backend if a rule asked for that or the engine
// failed, and reports whether it did.
func stop(x *exchange.Exchange, by *types.Interruption, err error) bool {
	switch {
	case err != nil:
		x.Fail(http.StatusInternalServerError, fmt.Errorf("running the WAF rules: %w", err))
	case by == nil:
		return false
	case by.Action == "redirect":
		x.Redirect(by.Status, []byte(by.Data))
	case by.Status < http.StatusOK || by.Status > 599:
		x.Fail(http.StatusForbidden, blockedBy(by))
	default:
		x.Fail(by.Status, blockedBy(by))
	}
	return true
}

func blockedBy(by *types.Interruption) error {
	if by.RuleID == 0 {
		return errors.New("the WAF gave up: " + cmp.Or(by.Data, "the body is over its limit"))
	}
	return fmt.Errorf("WAF rule %d blocked the request", by.RuleID)
}
