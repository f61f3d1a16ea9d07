// Package ruleset compiles ModSecurity's rule language for Coraza. Rules reach
// no files, programs or network: only listed directives pass, and the only
// files are those of the built-in core rule set.
package ruleset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	coreruleset "github.com/corazawaf/coraza-coreruleset/v4"
	"github.com/corazawaf/coraza/v3"
	"github.com/corazawaf/coraza/v3/experimental"
	"github.com/corazawaf/coraza/v3/types"
)

// The directives that load what ingress-nginx's image has at these paths.
const (
	IncludeRecommended = "Include " + recommendedPath
	IncludeCoreRules   = "Include " + corePath + "nginx-modsecurity.conf"
)

// Source is the text of a rule set. As in ModSecurity, the rules of the route
// run before the global ones, its settings override theirs, and a directive
// that removes or updates rules holds wherever it stands.
type Source struct {
	Route  string `json:"route,omitempty"`
	Global string `json:"global,omitempty"`
}

// Position is a line of a Source.
type Position struct {
	Global bool
	Line   int
}

// DirectiveError is a directive that cannot be used.
type DirectiveError struct {
	Position
	Message string
}

func (e *DirectiveError) Error() string {
	if e.Global {
		return fmt.Sprintf("line %d of the global rules: %s", e.Line, e.Message)
	}
	return fmt.Sprintf("line %d of the rules: %s", e.Line, e.Message)
}

// Remark is a directive that is accepted, and does less than in ModSecurity.
type Remark struct {
	Position
	Message string
}

// Set is a compiled rule set, safe for concurrent use.
type Set struct {
	coraza.WAF
	Remarks []Remark
	// Enforcing is false if the rules only detect, unless one of them says otherwise.
	Enforcing bool
}

// Close frees the patterns that Coraza shares between sets. The set stays usable.
func (s *Set) Close() error {
	if closer, ok := s.WAF.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Compile returns a *DirectiveError for a mistake in the source, and another error if
// the engine cannot start, which needs a temporary directory.
func (s Source) Compile() (_ *Set, err error) {
	p, err := arrange(s)
	if err != nil {
		return nil, err
	}
	confine()
	files := &statementFiles{FS: coreruleset.FS, statements: p.ordered(), rules: map[int]bool{}}
	config := experimental.WAFConfigWithRuleObserver(coraza.NewWAFConfig().WithRootFS(files),
		func(rule types.RuleMetadata) { files.rules[rule.ID()] = true })
	for i := range files.statements {
		config = config.WithDirectivesFromFile(statementPrefix + strconv.Itoa(i))
	}
	defer func() {
		// Coraza's parser panics on some malformed rules.
		if cause := recover(); cause != nil {
			err = files.blame(errors.New("the rule is malformed"))
		}
	}()
	engine, err := coraza.NewWAF(config)
	if err != nil {
		return nil, files.blame(err)
	}
	return &Set{WAF: engine, Remarks: append(p.remarks, files.remarks...), Enforcing: p.enforcing()}, nil
}

const statementPrefix = "statement-"

// statementFiles hands Coraza each statement as a file of its own, since its
// errors tell no line: the last one read is the one at fault.
type statementFiles struct {
	fs.FS
	statements []statement
	last       *statement
	// rules has the ids that were compiled so far.
	rules   map[int]bool
	remarks []Remark
}

func (f *statementFiles) ReadFile(name string) ([]byte, error) {
	number, ours := strings.CutPrefix(name, statementPrefix)
	if i, err := strconv.Atoi(number); ours && err == nil && 0 <= i && i < len(f.statements) {
		f.last = &f.statements[i]
		return []byte(f.spell(*f.last)), nil
	}
	content, err := fs.ReadFile(f.FS, name)
	if errors.Is(err, fs.ErrInvalid) {
		return nil, errNoFiles
	}
	return content, err
}

// spell leaves out the update of a rule that does not exist, as ModSecurity
// does. Such updates pile up as the core rule set drops rules.
func (f *statementFiles) spell(s statement) string {
	if s.updatesByID() && len(s.arguments) > 0 {
		if id, err := strconv.Atoi(s.arguments[0]); err == nil && !f.rules[id] {
			f.remarks = append(f.remarks, Remark{s.Position, fmt.Sprintf("there is no rule %d to update", id)})
			return ""
		}
	}
	return s.String()
}

var corazaWrapping = strings.NewReplacer("invalid WAF config from file: ", "", "failed to parse string: ", "", "failed to compile the directive ", "")

func (f *statementFiles) blame(err error) error {
	if f.last == nil {
		return fmt.Errorf("starting the WAF: %w", err)
	}
	return &DirectiveError{f.last.Position, corazaWrapping.Replace(err.Error())}
}
