package ruleset

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/corazawaf/coraza/v3/experimental/plugins/plugintypes"
	"github.com/corazawaf/coraza/v3/types"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// backtrackingOperator is @rx for the patterns that Coraza's own cannot run,
// such as those with look-arounds.
const backtrackingOperator = "pcre"

// withPCRE changes the operator of a rule that needs it.
func withPCRE(s statement) statement {
	if !s.is("SecRule") || len(s.arguments) < 2 {
		return s
	}
	operator := strings.TrimPrefix(s.arguments[1], "!")
	negation := strings.TrimSuffix(s.arguments[1], operator)
	source, named := strings.CutPrefix(operator, "@rx ")
	if !named && strings.HasPrefix(operator, "@") {
		return s
	}
	if _, err := regexp.Compile(source); err != nil {
		s.arguments = slices.Clone(s.arguments)
		s.arguments[1] = negation + "@" + backtrackingOperator + " " + source
	}
	return s
}

type backtrackingMatch struct{ pattern *pattern.Pattern }

func newBacktrackingMatch(options plugintypes.OperatorOptions) (plugintypes.Operator, error) {
	compiled, err := pattern.Compile(model.Pattern{Source: "(?sm)" + options.Arguments})
	return backtrackingMatch{compiled}, err
}

func (m backtrackingMatch) Evaluate(tx plugintypes.TransactionState, value string) bool {
	const captures = 10
	bounds, err := m.pattern.Find([]byte(value))
	if err != nil {
		// Neither answer is safe: the rule may be one that allows.
		tx.Interrupt(&types.Interruption{Action: "deny", Status: http.StatusInternalServerError, Data: err.Error()})
	}
	for i := 0; tx.Capturing() && i < min(captures, len(bounds)/2); i++ {
		if start, end := bounds[2*i], bounds[2*i+1]; start >= 0 {
			tx.CaptureField(i, value[start:end])
		}
	}
	return bounds != nil
}
