package model

import "strings"

// Template is text with request variables, already parsed, so that no literal
// part can be read as a variable later. Package vars parses and expands it.
type Template []Part

// Part is either literal text or the name of a variable. The names "1" to "9"
// are the groups of the last pattern that matched.
type Part struct {
	Text     string `json:"text,omitempty"`
	Variable string `json:"var,omitempty"`
}

// Literal returns a template that always expands to text.
func Literal(text string) Template {
	if text == "" {
		return nil
	}
	return Template{{Text: text}}
}

// String is for people; it is never parsed.
func (t Template) String() string {
	var out strings.Builder
	for _, part := range t {
		out.WriteString(part.Text)
		if part.Variable != "" {
			out.WriteString("${" + part.Variable + "}")
		}
	}
	return out.String()
}

// NamedValue is a header, or the like, whose value may hold variables.
type NamedValue struct {
	Name  string   `json:"name"`
	Value Template `json:"value,omitempty"`
}

// Pattern is a PCRE-style regular expression, searched for anywhere in its
// subject unless it has anchors. Package pattern compiles it.
type Pattern struct {
	Source     string `json:"source"`
	IgnoreCase bool   `json:"ignoreCase,omitempty"`
}
