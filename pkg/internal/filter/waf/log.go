package waf

import (
	"strings"

	"github.com/corazawaf/coraza/v3/types"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// finish runs the last phase, logs the rules that matched and frees the transaction.
func (h *handler) finish(x *exchange.Exchange, tx types.Transaction) {
	if !h.quiet {
		tx.ProcessLogging()
		for _, match := range tx.MatchedRules() {
			if rule, ok := match.(interface{ Log() bool }); ok && rule.Log() {
				h.log(x, tx, match)
			}
		}
	}
	if err := tx.Close(); err != nil {
		h.logger.Warn("Cannot remove the WAF's temporary files", zap.Error(err))
	}
}

// log names where a rule matched and leaves out what, which may be a password.
func (h *handler) log(x *exchange.Exchange, tx types.Transaction, match types.MatchedRule) {
	var places []string
	for _, data := range match.MatchedDatas() {
		places = append(places, strings.TrimSuffix(data.Variable().Name()+":"+data.Key(), ":"))
	}
	by := tx.Interruption()
	h.logger.Warn("A WAF rule matched",
		zap.Int("rule", match.Rule().ID()), zap.String("description", match.Message()), zap.Strings("in", places),
		zap.Bool("blocked", by != nil && by.RuleID == match.Rule().ID()), zap.String("transaction", tx.ID()),
		zap.Stringer("client", x.Client.Addr), zap.String("host", string(x.Request.Host)), zap.String("path", string(x.Request.Path)),
		zap.String("namespace", x.Route.Namespace), zap.String("name", x.Route.Name))
}
