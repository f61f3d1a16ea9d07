package proxyredirect

import (
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Rule replaces From with To. If Pattern is set it is used instead of From, and
// To, which may use its groups, replaces the whole value.
type Rule struct {
	From    model.Template `json:"from,omitempty"`
	Pattern *model.Pattern `json:"pattern,omitempty"`
	To      model.Template `json:"to,omitempty"`
}

// replacer returns value with from replaced, or nil if it does not match.
type replacer func(value, from, to []byte) []byte

type rule struct {
	from, to vars.Text
	pattern  *pattern.Pattern
	replace  replacer
}

type rules []rule

func compileRules(from []Rule, replace replacer) (rules, error) {
	compiled := make(rules, len(from))
	for i, r := range from {
		compiled[i] = rule{from: vars.Compile(r.From), to: vars.Compile(r.To), replace: replace}
		if r.Pattern != nil {
			var err error
			if compiled[i].pattern, err = pattern.Compile(*r.Pattern); err != nil {
				return nil, err
			}
		}
	}
	return compiled, nil
}

func (list rules) rewrite(x *exchange.Exchange, value []byte) ([]byte, error) {
	for _, r := range list {
		if r.pattern == nil {
			if replaced := r.replace(value, r.from.Expand(x), r.to.Expand(x)); replaced != nil {
				return replaced, nil
			}
			continue
		}
		found, err := r.pattern.Capture(x, value)
		if err != nil {
			return nil, err
		}
		if found {
			return r.to.Append([]byte{}, x), nil
		}
	}
	return nil, nil
}
