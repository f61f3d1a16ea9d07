package snippet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// ofPath are the variables that are empty until a path is chosen.
var ofPath = []string{"namespace", "ingress_name", "service_name", "service_port", "location_path"}

func readIf(r *reader) error {
	condition, err := r.condition()
	if err != nil {
		return err
	}
	in, branch := locationIf, &block{}
	switch {
	case r.in&Server != 0:
		in = serverIf
		if name := condition.Subject[0].Variable; slices.Contains(ofPath, name) {
			r.warn("$"+name+" is empty here, since no path is chosen yet", "move the test to a configuration-snippet")
		}
	case r.in == Auth:
		in = authIf
	}
	r.inner(in, branch).readAll(r.Block)
	steps.add(r.into, step{branch: branch, Step: script.Step{If: &script.If{Condition: condition, Steps: plain(steps.in(branch))}}})
	return nil
}

func plain(all []step) []script.Step {
	var out []script.Step
	for _, s := range all {
		out = append(out, s.Step)
	}
	return out
}

// conditionWords takes the parentheses off, which are parts of the first and last arguments.
func conditionWords(args []string) ([]string, error) {
	words := slices.Clone(args)
	var opened, closed bool
	if words[0], opened = strings.CutPrefix(words[0], "("); words[0] == "" {
		words = words[1:]
	}
	if last := len(words) - 1; last >= 0 {
		if words[last], closed = strings.CutSuffix(words[last], ")"); words[last] == "" {
			words = words[:last]
		}
	}
	if !opened || !closed || len(words) == 0 {
		return nil, mistake("the condition is not between parentheses", "write if ($variable = value) { ... }")
	}
	return words, nil
}

func (r *reader) condition() (condition script.Condition, err error) {
	words, err := conditionWords(r.Args)
	switch {
	case err != nil:
		return condition, err
	case strings.HasPrefix(strings.TrimPrefix(words[0], "!"), "-"):
		return condition, errors.New("a condition cannot test for a file, since the proxy serves none")
	case len(words) != 1 && len(words) != 3 || !strings.HasPrefix(words[0], "$"):
		return condition, mistake("the condition is not a variable, alone or with an operator and a value", "put spaces around the operator, and quotes around the value")
	}
	if condition.Subject, err = r.template(words[0]); err != nil || len(words) == 1 {
		return condition, err
	}
	var operator string
	switch operator, condition.Negate = strings.CutPrefix(words[1], "!"); operator {
	case "=":
		condition.Compare = true
		condition.Equals, err = r.template(words[2])
	case "~", "~*":
		condition.Pattern, err = pattern(words[2], operator == "~*")
	default:
		err = mistake(value.Not(words[1], "an operator").Error(), "use =, !=, ~, ~*, !~ or !~*")
	}
	return condition, err
}

// scriptState is what other sections add to the script.
type scriptState struct {
	// marks are the variables to set when a branch is the last that holds; nil is none.
	marks map[*block][]string
	// first goes before the steps of the snippets.
	first        []script.Step
	deny         model.Template
	requestEdits []headeredit.Edit
}

func (b *builder) branches() []*block {
	var all []*block
	for _, s := range steps.at(b.own()) {
		if s.branch != nil && !b.onHost {
			all = append(all, s.branch)
		}
	}
	return all
}

func (b *builder) mark(branch *block, name string) {
	if b.script.marks == nil {
		b.script.marks = map[*block][]string{}
	}
	if !slices.Contains(b.script.marks[branch], name) {
		b.script.marks[branch] = append(b.script.marks[branch], name)
	}
}

// gated is entries that apply where a variable is set, or always if it has no name.
type gated[T any] struct {
	when    string
	entries []T
}

func (g gated[T]) condition() model.Template {
	if g.when == "" {
		return nil
	}
	return variable(g.when)
}

// inBranches returns the entries of each `if`, for requests in which it is the last to hold.
func inBranches[T any](b *builder, l *list[T]) []gated[T] {
	var groups []gated[T]
	for i, branch := range b.branches() {
		if entries := l.in(branch); len(entries) > 0 {
			groups = append(groups, gated[T]{when: fmt.Sprintf("if.%d", i+1), entries: entries})
			b.mark(branch, groups[len(groups)-1].when)
		}
	}
	return groups
}

// hiddenByBranches is inBranches, followed by the outer entries for all other requests.
func hiddenByBranches[T any](b *builder, l *list[T], name string, outer []T) []gated[T] {
	groups := inBranches(b, l)
	switch {
	case len(outer) == 0:
		return groups
	case len(groups) == 0:
		return []gated[T]{{entries: outer}}
	}
	when := "else." + name
	b.mark(nil, when)
	for _, branch := range b.branches() {
		if len(l.in(branch)) == 0 {
			b.mark(branch, when)
		}
	}
	// It also holds for a request that is answered before the script runs.
	b.definitions = append(b.definitions, variables.Definition{Name: when, Map: &variables.Map{Default: model.Literal("1")}})
	return append(groups, gated[T]{when: when, entries: outer})
}
