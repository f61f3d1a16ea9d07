// Package snippet gives ingress-nginx's snippets their meaning, by a closed
// grammar: a directive that is not declared here is an error.
//
// It works in two steps. Compile reads one text into typed values, once.
// Site then combines the texts that meet on a route, as nginx's levels inherit,
// and amends that route's filters. A family of directives is one file with a
// section, which has both halves; sections.go lists them.
package snippet

import (
	"errors"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/nginxconf"
)

// Source is a text whose syntax has been read.
type Source struct {
	text string
	tree []nginxconf.Directive
	err  error
}

// Parse reads a text. A mistake in it is reported by Compile.
func Parse(text string) *Source {
	tree, err := nginxconf.Parse(text)
	return &Source{text: text, tree: tree, err: err}
}

// Env is what a text is compiled against.
type Env struct {
	// Object and Field are where it is written, for findings.
	Object finding.Object
	Field  finding.Field
	Author filter.Author
	// HTTP is the http-snippet, which declares the zones, formats, maps and
	// upstreams. It is nil for that text itself.
	HTTP *Snippet
	// Variable finds a variable that another text sets, in any letter case, and
	// returns its spelling there. It may be nil.
	Variable func(name string) (string, bool)
	// GeoIP says that the $geoip2_ variables exist.
	GeoIP bool
	// AllowLocal lets a tenant name a loopback or link-local address.
	AllowLocal bool
	// SecretFiles names the model's Secrets by the files that ingress-nginx keeps them in.
	SecretFiles map[string]string
	// LogDestination reads the path and the batching parameters of an access_log.
	LogDestination func(path string, batching []string) (accesslog.Destination, error)
}

// Snippet is a compiled text, without the directives that were invalid. It
// never changes. Nil is an absent one.
type Snippet struct {
	env  Env
	root *block
	// variables are those that the text sets, by their names in lower case.
	variables     map[string]string
	hasErrorPages bool
	Problems      []Problem
}

// Problem is a finding about a text.
type Problem struct {
	finding.Finding
	// Contained says that an invalid directive has closed only the location or
	// server that it stands in.
	Contained bool
	// Exposes says that it may have been meant to keep requests out, so whatever
	// the text governs must be closed.
	Exposes bool
}

// Compile reads the directives of a text that stands in a context.
func (s *Source) Compile(in Context, env Env) *Snippet {
	if syntax, broken := errors.AsType[*nginxconf.Error](s.err); broken {
		fix := "correct the syntax"
		if syntax.Excess {
			fix = "make it smaller"
		}
		return &Snippet{env: env, root: &block{}, Problems: []Problem{{
			Finding: env.finding(syntax.Line, finding.Invalid, syntax.Message, fix),
			Exposes: in&(Main|Stream) == 0 && slices.ContainsFunc(strings.FieldsFunc(s.text, endsWord), isGuard),
		}}}
	}
	// A variable whose table is invalid must not pass for an empty one. It is
	// withdrawn, and the text read again, so that its users fail too.
	variables, withdrawn := s.variables(), map[string]bool{}
	for {
		snippet, before := &Snippet{env: env, root: &block{}, variables: variables}, len(withdrawn)
		reader{compilation: &compilation{grammar: wholeGrammar, snippet: snippet, withdrawn: withdrawn}, in: in, into: snippet.root}.readAll(s.tree)
		if len(withdrawn) == before {
			return snippet
		}
	}
}

func endsWord(r rune) bool { return strings.ContainsRune(" \t\r\n;{}()\"'", r) }

// Valid reports whether every directive was understood.
func (s *Snippet) Valid() bool {
	return s == nil || !slices.ContainsFunc(s.Problems, func(p Problem) bool { return p.Severity == finding.Invalid })
}

func (e Env) finding(line int, severity finding.Severity, message, fix string) finding.Finding {
	return finding.Finding{Object: e.Object, Field: e.Field, Line: line, Severity: severity, Message: message, Fix: fix}
}
