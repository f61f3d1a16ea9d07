package value

import (
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Template is one line with variables. It takes any name, since a snippet may define it.
var Template = Refine(Text, "text with variables", "text with variables such as $host", func(text string) (model.Template, error) {
	return vars.Parse(text, func(name string) bool { return !vars.Builtin(strings.ToLower(name)) })
})

// Pattern is a regular expression that heeds letter case.
var Pattern = Refine(Text, "regex", "a regular expression", func(text string) (model.Pattern, error) {
	return Compiles(model.Pattern{Source: text})
})

// Compiles returns its argument, or why the proxy could not compile it.
func Compiles(p model.Pattern) (model.Pattern, error) {
	if _, err := pattern.Compile(p); err != nil {
		return model.Pattern{}, fmt.Errorf("%s is not a regular expression: %w", Quote(p.Source), err)
	}
	return p, nil
}

// CutQuery splits a target at its first question mark.
func CutQuery(target model.Template) (path, query model.Template) {
	for i, part := range target {
		if before, after, found := strings.Cut(part.Text, "?"); found {
			return slices.Concat(target[:i], model.Literal(before)), slices.Concat(model.Literal(after), target[i+1:])
		}
	}
	return target, nil
}
