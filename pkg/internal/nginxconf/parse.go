// Package nginxconf reads the syntax of nginx's configuration into a tree. It
// knows no directive, opens no file and gives nothing a meaning.
package nginxconf

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The limits on one text.
const (
	// MaxBytes is also the most that all annotations of one object can hold.
	MaxBytes = 256 << 10
	// MaxWordBytes is nginx's own limit on an argument.
	MaxWordBytes = 4096
	// MaxDepth is how deeply blocks may nest.
	MaxDepth = 8
	// MaxDirectives counts the entries of tables, such as a map's, too.
	MaxDirectives = 10000
)

// Directive is a name with arguments, ended by a semicolon or by a block.
type Directive struct {
	// Name and Args are without their quotes, and with escapes resolved.
	Name string
	Args []string
	// Line is where the name stands, counted from 1.
	Line int
	// HasBlock tells an empty block from none.
	HasBlock bool
	Block    []Directive
	// Lua is the text between the braces of a *_by_lua_block, which is not in
	// nginx's syntax.
	Lua string
}

// Error is a mistake in the syntax, or an excess over a limit.
type Error struct {
	Line    int
	Message string
	// Excess is set if a limit, and not the syntax, is at fault.
	Excess bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

func excessAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...), Excess: true}
}

// Parse returns the directives of text. Its error is an *Error.
//
// The text must be whole: unlike text pasted into a file, it can neither close
// a block that it did not open nor leave one open.
func Parse(text string) ([]Directive, error) {
	if len(text) > MaxBytes {
		return nil, excessAt(1, "the text has %d bytes, and the limit is %d", len(text), MaxBytes)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errorAt(1, "the text must be UTF-8, without NUL characters")
	}
	p := parser{lexer: lexer{text: text, line: 1}}
	return p.block(nil, 0)
}

type parser struct {
	lexer
	directives int
}

// block reads to the end of parent's block, or of the text if parent is nil.
func (p *parser) block(parent *Directive, depth int) ([]Directive, error) {
	var block []Directive
	for {
		first, err := p.next()
		switch {
		case err != nil:
			return nil, err
		case first.kind == tokenEnd && parent == nil, first.kind == tokenClose && parent != nil:
			return block, nil
		case first.kind == tokenEnd:
			return nil, errorAt(parent.Line, `the block of %q has no closing "}"`, parent.Name)
		case first.kind != tokenWord:
			return nil, errorAt(first.line, "unexpected %q", first.text)
		}
		if p.directives++; p.directives > MaxDirectives {
			return nil, excessAt(first.line, "there are more than %d directives", MaxDirectives)
		}
		directive := Directive{Name: first.text, Line: first.line}
		if err := p.finish(&directive, depth); err != nil {
			return nil, err
		}
		block = append(block, directive)
	}
}

// finish reads what follows a directive's name.
func (p *parser) finish(directive *Directive, depth int) error {
	for {
		next, err := p.next()
		if err != nil {
			return err
		}
		switch next.kind {
		case tokenWord:
			directive.Args = append(directive.Args, next.text)
		case tokenSemicolon:
			return nil
		case tokenOpen:
			return p.open(directive, depth)
		case tokenClose, tokenEnd:
			return errorAt(directive.Line, `%q does not end with ";"`, directive.Name)
		}
	}
}

func (p *parser) open(directive *Directive, depth int) (err error) {
	if depth == MaxDepth {
		return excessAt(directive.Line, "blocks are nested more than %d deep", MaxDepth)
	}
	directive.HasBlock = true
	if strings.HasSuffix(directive.Name, "_by_lua_block") {
		directive.Lua, err = p.lua()
	} else {
		directive.Block, err = p.block(directive, depth+1)
	}
	return err
}
