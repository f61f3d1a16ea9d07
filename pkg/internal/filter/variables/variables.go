// Package variables defines variables by tables: nginx's map, geo,
// split_clients and expires. Each is computed when a request first uses it.
package variables

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config configures the filter.
type Config struct {
	// Of definitions with one name, the last counts.
	Definitions []Definition `json:"definitions"`
}

// Definition derives a variable from a subject, by exactly one kind of table.
type Definition struct {
	Name    string         `json:"name"`
	Subject model.Template `json:"subject"`
	Map     *Map           `json:"map,omitempty"`
	Geo     *Geo           `json:"geo,omitempty"`
	Split   *Split         `json:"split,omitempty"`
	Expiry  *Expiry        `json:"expiry,omitempty"`
	// FirstLabel takes the subject up to its first dot. Unlike a pattern, it leaves $1 alone.
	FirstLabel bool `json:"firstLabel,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "variables" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &handler{defined: make(map[string]variable, len(c.Definitions)), next: next}
	for _, definition := range c.Definitions {
		lookup, err := definition.table()
		if err != nil {
			return nil, fmt.Errorf("$%s: %w", definition.Name, err)
		}
		h.defined[definition.Name] = variable{subject: vars.Compile(definition.Subject), lookup: lookup}
	}
	return h, nil
}

type table func(x *exchange.Exchange, subject []byte) []byte

func (d Definition) table() (table, error) {
	switch {
	case d.Map != nil:
		return d.Map.compile()
	case d.Geo != nil:
		return d.Geo.compile(), nil
	case d.Split != nil:
		return d.Split.lookup, nil
	case d.Expiry != nil:
		return d.Expiry.lookup, nil
	case d.FirstLabel:
		return func(_ *exchange.Exchange, subject []byte) []byte {
			label, _, _ := bytes.Cut(subject, []byte("."))
			return label
		}, nil
	}
	return nil, errors.New("this proxy does not know its kind of table; upgrade it")
}

type variable struct {
	subject vars.Text
	lookup  table
}

type handler struct {
	defined map[string]variable
	next    exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	x.Vars.AddSource(h)
	h.next.Serve(x)
	if errors.Is(x.Err, pattern.ErrTooSlow) {
		x.Refuse(http.StatusInternalServerError)
	}
}

// Variable implements exchange.VariableSource.
func (h *handler) Variable(x *exchange.Exchange, name string) ([]byte, bool) {
	v, known := h.defined[name]
	if !known {
		return nil, false
	}
	return v.lookup(x, v.subject.Expand(x)), true
}
