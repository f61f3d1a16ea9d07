// Package router finds the host and the route of a request.
package router

import (
	"bytes"
	"fmt"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// Routes finds the first of a list of matches that holds. It indexes them by the
// text that a path must start with, so the cost follows the length of the path
// and not that of the list.
type Routes[T any] struct {
	root    node
	rules   []*Rule
	targets []T
}

// Rule is a compiled model.Match. It never changes, and may be in several lists.
type Rule struct {
	path model.PathMatch
	// start is the text in lower case that a path must start with.
	start      string
	pattern    *pattern.Pattern
	conditions *conditions
}

// Compile returns an error that can be shown to the match's author.
func Compile(match model.Match) (rule Rule, err error) {
	rule.path, rule.start = match.Path, match.Path.Value
	switch match.Path.Type {
	case model.PathExact, model.PathSegments, model.PathPrefix, model.PathNamed:
	case model.PathPattern:
		rule.pattern, err = pattern.Compile(model.Pattern{Source: match.Path.Value, IgnoreCase: match.Path.IgnoreCase})
		rule.start = literalStart(match.Path.Value)
	default:
		err = fmt.Errorf("this proxy does not know the path type %q; upgrade it", match.Path.Type)
	}
	if err != nil {
		return Rule{}, err
	}
	if folded := foldString(rule.start); folded != rule.start {
		rule.start = folded
	}
	rule.conditions, err = compileConditions(match)
	return rule, err
}

// Everything returns the rule that every request meets.
func Everything() Rule { return Rule{path: model.PathMatch{Type: model.PathPrefix}} }

// Grow makes room for so many more rules.
func (r *Routes[T]) Grow(n int) {
	r.rules, r.targets = slices.Grow(r.rules, n), slices.Grow(r.targets, n)
}

// Add appends a rule, which loses to all that were added before.
func (r *Routes[T]) Add(rule *Rule, target T) {
	if rule.path.Type != model.PathNamed {
		r.root.insert(rule.start, len(r.rules))
	}
	r.rules, r.targets = append(r.rules, rule), append(r.targets, target)
}

// Targets returns those of all rules, which nobody may change.
func (r *Routes[T]) Targets() []T { return r.targets }

// Match returns the target of the first match that holds, and leaves the groups
// of its pattern in the exchange. After an error the request must be refused.
func (r *Routes[T]) Match(x *exchange.Exchange) (target T, found bool, err error) {
	var few [16]int
	candidates := r.root.collect(few[:0], x.Request.Path)
	slices.Sort(candidates)
	for _, index := range candidates {
		if found, err = r.rules[index].holds(x); found || err != nil {
			return r.targets[index], found, err
		}
	}
	return target, false, nil
}

// Named returns the target of the match of type PathNamed with that value.
func (r *Routes[T]) Named(name string) (target T, found bool) {
	for i := range r.rules {
		if path := r.rules[i].path; path.Type == model.PathNamed && path.Value == name {
			return r.targets[i], true
		}
	}
	return target, false
}

func (r *Rule) holds(x *exchange.Exchange) (bool, error) {
	if r.conditions != nil {
		if met, err := r.conditions.met(&x.Request); !met {
			return false, err
		}
	}
	path, value := x.Request.Path, r.path.Value
	if r.pattern != nil {
		return r.pattern.Capture(x, path)
	}
	if len(path) < len(value) || string(path[:len(value)]) != value {
		return false, nil
	}
	rest := path[len(value):]
	switch {
	case len(rest) == 0 || r.path.Type == model.PathPrefix:
		return true, nil
	case r.path.Type == model.PathSegments:
		return rest[0] == '/' || bytes.HasSuffix(path[:len(value)], []byte{'/'}), nil
	default:
		return false, nil
	}
}
