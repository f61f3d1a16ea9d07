package ruleset

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/corazawaf/coraza/v3/experimental/plugins"
	"github.com/corazawaf/coraza/v3/experimental/plugins/plugintypes"
	ahocorasick "github.com/petar-dambovaliev/aho-corasick"
)

var errNoFiles = errors.New("rules get no files but ModSecurity's recommended settings and the core rule set")

// confine replaces the operators and actions that reach outside a request.
// Doing so in Coraza's own tables leaves no spelling that gets around it.
var confine = sync.OnceFunc(func() {
	for reason, names := range map[string][]string{
		"rules get no files, programs or network": {"inspectFile", "rbl", "validateSchema"},
		"it would match every address":            {"geoLookup"},
		"ModSecurity has no such operator":        {"pmFromDataset", "ipMatchFromDataset", "restpath", "validateNid"},
	} {
		for _, name := range names {
			plugins.RegisterOperator(name, func(plugintypes.OperatorOptions) (plugintypes.Operator, error) {
				return nil, fmt.Errorf("@%s is not supported: %s", name, reason)
			})
		}
	}
	for _, name := range []string{"exec", "setenv"} {
		plugins.RegisterAction(name, func() plugintypes.Action { return refusedAction(name) })
	}
	plugins.RegisterOperator("pm", newPhraseMatch)
	plugins.RegisterOperator(backtrackingOperator, newBacktrackingMatch)
})

type refusedAction string

func (a refusedAction) Init(plugintypes.RuleMetadata, string) error {
	return fmt.Errorf("%s is not supported: rules get no programs or environment", string(a))
}

func (refusedAction) Evaluate(plugintypes.RuleMetadata, plugintypes.TransactionState) {}

func (refusedAction) Type() plugintypes.ActionType { return plugintypes.ActionTypeNondisruptive }

// phraseMatch is @pm. Coraza's own keeps its matcher in a table of the whole
// process under the bare text, where one tenant's rule can displace another's.
type phraseMatch struct{ phrases ahocorasick.AhoCorasick }

func newPhraseMatch(options plugintypes.OperatorOptions) (plugintypes.Operator, error) {
	phrases := strings.Fields(options.Arguments)
	if len(phrases) == 0 {
		return nil, errors.New("@pm needs a phrase")
	}
	builder := ahocorasick.NewAhoCorasickBuilder(ahocorasick.Opts{AsciiCaseInsensitive: true, MatchKind: ahocorasick.LeftMostLongestMatch, DFA: true})
	return phraseMatch{builder.Build(phrases)}, nil
}

func (m phraseMatch) Evaluate(tx plugintypes.TransactionState, value string) bool {
	match := m.phrases.Iter(value).Next()
	if match != nil && tx.Capturing() {
		tx.CaptureField(0, value[match.Start():match.End()])
	}
	return match != nil
}
