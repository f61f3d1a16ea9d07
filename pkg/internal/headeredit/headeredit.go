// Package headeredit describes changes to a header, for the filters that make
// them to requests and to responses.
package headeredit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Op is a kind of change.
type Op string

const (
	// Set replaces all fields of the name. An empty value only removes them.
	Set Op = "Set"
	// Add appends a field, unless its value is empty.
	Add Op = "Add"
	// Append is Add that, in a request, also keeps the client's fields of the name.
	Append Op = "Append"
	// Default is Add, unless the name is already there.
	Default Op = "Default"
	// Remove drops all fields of the name, in which * stands for any text.
	Remove Op = "Remove"
)

// Edit is one change, made if all of its conditions hold.
type Edit struct {
	Op    Op             `json:"op"`
	Name  string         `json:"name"`
	Value model.Template `json:"value,omitempty"`

	// When must expand to something other than "" and "0".
	When model.Template `json:"when,omitempty"`
	// Statuses lists those of the response.
	Statuses []int `json:"statuses,omitempty"`
	// ContentTypes lists media types, without parameters, of the message.
	ContentTypes []string `json:"contentTypes,omitempty"`
}

// Step is a compiled Edit.
type Step struct {
	Op    Op
	Name  string
	Value vars.Text

	// pieces are the parts of Name between its stars.
	pieces       []string
	when         *vars.Text
	statuses     []int
	contentTypes []string
}

// Steps run in order.
type Steps []Step

// Compile checks and prepares edits.
func Compile(edits []Edit) (Steps, error) {
	steps := make(Steps, len(edits))
	for i, edit := range edits {
		if !slices.Contains([]Op{Set, Add, Append, Default, Remove}, edit.Op) {
			return nil, fmt.Errorf("unknown operation %q on the header %q", edit.Op, edit.Name)
		}
		if !exchange.ValidToken(edit.Name) {
			return nil, fmt.Errorf("%q is not a header name", edit.Name)
		}
		steps[i] = Step{
			Op: edit.Op, Name: edit.Name, Value: vars.Compile(edit.Value),
			pieces: strings.Split(edit.Name, "*"), statuses: edit.Statuses, contentTypes: edit.ContentTypes,
		}
		if edit.When != nil {
			steps[i].when = new(vars.Compile(edit.When))
		}
	}
	return steps, nil
}

// Apply makes the changes to one of the exchange's headers.
func (steps Steps) Apply(x *exchange.Exchange, header *exchange.Header) {
	for i := range steps {
		step := &steps[i]
		if !step.Applies(x, header) || step.Op == Default && header.Has(step.Name) {
			continue
		}
		// The value may refer to the very field that it replaces.
		value := step.Value.Expand(x)
		switch step.Op {
		case Remove:
			header.DelFunc(step.Matches)
			continue
		case Set:
			header.Del(step.Name)
		default:
		}
		if len(value) > 0 {
			header.Add(step.Name, value)
		}
	}
}

// Applies reports whether the step's conditions hold for the message with that
// header.
func (s *Step) Applies(x *exchange.Exchange, header *exchange.Header) bool {
	if len(s.statuses) > 0 && !slices.Contains(s.statuses, x.Response.Status) {
		return false
	}
	if len(s.contentTypes) > 0 && !HasMediaType(header, s.contentTypes) {
		return false
	}
	return s.when == nil || Truthy(s.when.Expand(x))
}

// Matches reports whether a Remove step names a field.
func (s *Step) Matches(field exchange.Field) bool {
	if len(s.pieces) == 1 {
		return field.Is(s.Name)
	}
	first, last := s.pieces[0], s.pieces[len(s.pieces)-1]
	if !exchange.HasPrefixFold(field.Name, first) {
		return false
	}
	rest := field.Name[len(first):]
	for _, piece := range s.pieces[1 : len(s.pieces)-1] {
		for !exchange.HasPrefixFold(rest, piece) {
			if len(rest) == 0 {
				return false
			}
			rest = rest[1:]
		}
		rest = rest[len(piece):]
	}
	return len(rest) >= len(last) && exchange.EqualFold(rest[len(rest)-len(last):], last)
}

// Truthy is how nginx reads a value as a condition.
func Truthy(value []byte) bool { return len(value) > 0 && string(value) != "0" }

// HasMediaType reports whether a header's Content-Type is one of types.
func HasMediaType(header *exchange.Header, types []string) bool {
	mediaType, _, _ := bytes.Cut(header.Get("Content-Type"), []byte{';'})
	mediaType = bytes.TrimSpace(mediaType)
	return slices.ContainsFunc(types, func(listed string) bool { return exchange.EqualFold(mediaType, listed) })
}
