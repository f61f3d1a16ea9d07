// Package vars parses and expands text with nginx's request variables.
package vars

import (
	"errors"
	"fmt"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// Parse reads $name, ${name} and $1 to $9. A variable must be built in, or one
// for which defined, which may be nil, holds.
func Parse(text string, defined func(name string) bool) (model.Template, error) {
	var template model.Template
	for text != "" {
		literal, rest, found := strings.Cut(text, "$")
		template = append(template, model.Literal(literal)...)
		if !found {
			break
		}
		name, rest, err := cutName(rest)
		if err != nil {
			return nil, err
		}
		if lower := strings.ToLower(name); defined == nil || !defined(name) {
			if !Builtin(lower) {
				return nil, fmt.Errorf("unknown variable $%.80s", name)
			}
			name = lower
		}
		template = append(template, model.Part{Variable: name})
		text = rest
	}
	return template, nil
}

func cutName(text string) (name, rest string, err error) {
	if text != "" && '1' <= text[0] && text[0] <= '9' {
		return text[:1], text[1:], nil
	}
	text, braced := strings.CutPrefix(text, "{")
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	})
	if name = text[:len(text)-len(rest)]; name == "" {
		return "", "", errors.New("a $ is not followed by the name of a variable")
	}
	if braced {
		var closed bool
		if rest, closed = strings.CutPrefix(rest, "}"); !closed {
			return "", "", fmt.Errorf("${%.80s lacks its closing brace", name)
		}
	}
	return name, rest, nil
}

// Appender appends a variable's value, or nothing if it is unset.
type Appender func(dst []byte, x *exchange.Exchange) []byte

// Text is a compiled template.
type Text struct {
	parts []Appender
	// constant is the whole text if it has no variables.
	constant []byte
}

// Compile prepares a template. A variable that is not built in is looked up in
// the exchange.
func Compile(template model.Template) Text {
	var text Text
	variable := false
	for _, part := range template {
		if part.Variable != "" {
			text.parts, variable = append(text.parts, Lookup(part.Variable)), true
			continue
		}
		text.parts = append(text.parts, func(dst []byte, _ *exchange.Exchange) []byte { return append(dst, part.Text...) })
		text.constant = append(text.constant, part.Text...)
	}
	if variable {
		return Text{parts: text.parts}
	}
	return Text{constant: text.constant}
}

// Append appends the expanded text.
func (t Text) Append(dst []byte, x *exchange.Exchange) []byte {
	dst = append(dst, t.constant...)
	for _, part := range t.parts {
		dst = part(dst, x)
	}
	return dst
}

// Expand returns the expanded text, which lasts as long as the exchange and
// must not be written to.
func (t Text) Expand(x *exchange.Exchange) []byte {
	if t.parts == nil {
		return t.constant[:len(t.constant):len(t.constant)]
	}
	return x.Build(func(dst []byte) []byte { return t.Append(dst, x) })
}
