// Package requestheaders edits the header that the backend gets. The client's
// own stays as it came, for variables and logs.
package requestheaders

import (
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
)

// Config lists the edits. Set replaces both the client's fields and those that
// the proxy adds. Add is nginx's proxy_set_header: it replaces the client's
// fields, even with an empty value, and goes beside the proxy's.
type Config struct {
	Edits []headeredit.Edit `json:"edits,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "requestheaders" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	steps, err := headeredit.Compile(c.Edits)
	if err != nil {
		return nil, err
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		for i := range steps {
			if step := &steps[i]; step.Applies(x, &x.Request.Header) {
				apply(x, step)
			}
		}
		next.Serve(x)
	}), nil
}

func apply(x *exchange.Exchange, step *headeredit.Step) {
	outbound := &x.Outbound.Header
	switch step.Op {
	case headeredit.Set:
		outbound.Set(step.Name, step.Value.Expand(x))
	case headeredit.Add:
		outbound.Add(step.Name, step.Value.Expand(x))
	case headeredit.Append:
		if !outbound.Has(step.Name) {
			for value := range x.Request.Header.Values(step.Name) {
				outbound.Add(step.Name, value)
			}
		}
		outbound.Add(step.Name, step.Value.Expand(x))
	case headeredit.Default:
		if !outbound.Has(step.Name) && !x.Request.Header.Has(step.Name) {
			outbound.Add(step.Name, step.Value.Expand(x))
		}
	case headeredit.Remove:
		outbound.DelFunc(step.Matches)
		for _, field := range x.Request.Header.Fields() {
			if step.Matches(field) {
				outbound.Append(exchange.Field{Name: field.Name})
			}
		}
	}
}
