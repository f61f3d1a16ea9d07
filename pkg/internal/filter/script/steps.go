package script

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// Steps can double a value each, so what they build is bounded.
const (
	maxValueBytes = 64 << 10
	maxRunBytes   = 1 << 20
)

var errTooMuchText = fmt.Errorf("a snippet built a value of over %d bytes, or over %d in all", maxValueBytes, maxRunBytes)

// run is the state of one pass over the steps.
type run struct {
	x     *exchange.Exchange
	marks []string
	built int
	// moved says that the path has changed, and the route may no longer fit.
	moved     bool
	keepRoute bool
	stopped   bool

	// The answer, if status is set.
	status int
	text   []byte
	stock  bool
	err    error
}

type step func(r *run)

func (r *run) follow(steps []step) {
	for _, step := range steps {
		if step(r); r.stopped {
			return
		}
	}
}

// end stops the run with an answer, unless it has failed already.
func (r *run) end(status int, text []byte) {
	if !r.stopped {
		r.status, r.text, r.stopped = status, text, true
	}
}

func (r *run) fail(status int, err error) {
	if !r.stopped {
		r.status, r.err, r.stopped = status, err, true
	}
}

func (r *run) expand(t text) []byte {
	value := t.expand(r.x)
	if errors.Is(r.x.Err, pattern.ErrTooSlow) {
		// A variable could not be computed, and must not pass for an empty one.
		r.fail(http.StatusInternalServerError, r.x.Err)
	}
	if r.built += len(value); len(value) > maxValueBytes || r.built > maxRunBytes {
		r.fail(http.StatusInternalServerError, errTooMuchText)
		return nil
	}
	return value
}

// match replaces $1 to $9 whatever its outcome, as nginx does.
func (r *run) match(p *pattern.Pattern, subject []byte) bool {
	clear(r.x.Vars.Groups[:])
	found, err := p.Capture(r.x, subject)
	if err != nil {
		r.fail(http.StatusInternalServerError, err)
	}
	return found
}

func compileSteps(steps []Step) ([]step, error) {
	compiled := make([]step, len(steps))
	for i, from := range steps {
		var err error
		if compiled[i], err = compileStep(from); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

func compileStep(from Step) (step, error) {
	switch {
	case from.Set != nil:
		value := escapingGroups(from.Set.Value)
		return func(r *run) { r.x.Vars.Set(from.Set.Name, r.expand(value)) }, nil
	case from.SetQuery != nil:
		query := escapingGroups(from.SetQuery.Text)
		return func(r *run) { r.x.SetQuery(r.expand(query)) }, nil
	case from.If != nil:
		return compileIf(from.If)
	case from.Rewrite != nil:
		return compileRewrite(from.Rewrite)
	case from.Return != nil:
		return compileReturn(from.Return.Status, from.Return.Text), nil
	case from.NoLog:
		return func(r *run) { r.x.NoLog = true }, nil
	case from.Break:
		return func(r *run) { r.keepRoute, r.stopped = true, true }, nil
	}
	return nil, errors.New("this proxy does not know a step of the script; upgrade it")
}

func compileReturn(status int, template model.Template) step {
	body := verbatim(template)
	stock := status >= http.StatusBadRequest && len(template) == 0
	return func(r *run) {
		r.stock = stock
		r.end(status, r.expand(body))
	}
}

func compileIf(from *If) (step, error) {
	holds, err := compileCondition(from.Condition)
	if err != nil {
		return nil, err
	}
	steps, err := compileSteps(from.Steps)
	return func(r *run) {
		if holds(r) != from.Condition.Negate && !r.stopped {
			r.marks = from.Marks
			r.follow(steps)
		}
	}, err
}

func compileCondition(from Condition) (func(*run) bool, error) {
	subject := verbatim(from.Subject)
	switch {
	case from.Pattern != nil:
		p, err := pattern.Compile(*from.Pattern)
		return func(r *run) bool { return r.match(p, r.expand(subject)) }, err
	case from.Compare:
		other := verbatim(from.Equals)
		return func(r *run) bool { return bytes.Equal(r.expand(subject), r.expand(other)) }, nil
	}
	return func(r *run) bool { return headeredit.Truthy(r.expand(subject)) }, nil
}
