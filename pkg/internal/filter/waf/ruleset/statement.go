package ruleset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxStatementBytes is under the length at which Coraza stops reading without a word.
	maxStatementBytes = 60_000
	maxStatements     = 2_000
)

// statement is one directive with its arguments, which keep their escapes and
// lose their quotes.
type statement struct {
	Position
	name      string
	arguments []string
}

func (s statement) is(name string) bool { return strings.EqualFold(s.name, name) }

func (s statement) updatesByID() bool {
	return s.is("SecRuleUpdateActionById") || s.is("SecRuleUpdateTargetById")
}

func (s statement) fault(format string, values ...any) error {
	return &DirectiveError{s.Position, fmt.Sprintf(format, values...)}
}

// String is one line in the strict spelling that Coraza reads.
func (s statement) String() string {
	// Which arguments Coraza wants in quotes depends on the directive.
	firstQuoted := len(s.arguments)
	switch name := strings.ToLower(s.name); {
	case name == "secrule", strings.HasPrefix(name, "secruleupdate"):
		firstQuoted = 1
	case len(s.arguments) == 1:
		firstQuoted = 0
	}
	words := slices.Concat([]string{s.name}, s.arguments)
	for i := 1 + firstQuoted; i < len(words); i++ {
		words[i] = `"` + words[i] + `"`
	}
	return strings.Join(words, " ")
}

var word = regexp.MustCompile(`^\s*(?:"((?:[^"\\]|\\.)*)"|([^\s"]\S*))`)

// split reads directives, each of which may continue over lines that end in a backslash.
func split(text string, global bool) ([]statement, error) {
	var statements []statement
	var joined strings.Builder
	at := Position{Global: global}
	for i, line := range strings.Split(text+"\n", "\n") {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		if joined.Len() == 0 {
			at.Line = i + 1
		}
		line, continued := strings.CutSuffix(line, `\`)
		if joined.WriteString(line); continued || joined.Len() == 0 {
			continue
		}
		s, err := parseStatement(joined.String(), at)
		if err != nil {
			return nil, err
		}
		if statements = append(statements, s); len(statements) > maxStatements {
			return nil, s.fault("there are more than %d directives", maxStatements)
		}
		joined.Reset()
	}
	return statements, nil
}

func parseStatement(line string, at Position) (statement, error) {
	s := statement{Position: at}
	if len(line) > maxStatementBytes {
		return s, s.fault("the directive is longer than %d bytes", maxStatementBytes)
	}
	var words []string
	for line = strings.TrimSpace(line); line != ""; {
		groups := word.FindStringSubmatch(line)
		if groups == nil {
			return s, s.fault("a quotation mark is not closed")
		}
		words, line = append(words, groups[1]+groups[2]), line[len(groups[0]):]
	}
	if len(words) == 0 {
		return s, s.fault("the line continues nothing")
	}
	s.name, s.arguments = words[0], words[1:]
	// Either ending would make Coraza wait for more, and drop the directive.
	switch spelled := strings.TrimSpace(s.String()); {
	case strings.HasSuffix(spelled, "`"), strings.HasSuffix(spelled, `\`):
		return s, s.fault("the directive is not complete")
	case len(spelled) > maxStatementBytes:
		return s, s.fault("the directive is longer than %d bytes", maxStatementBytes)
	}
	return s, nil
}
