// Package chain turns the model's filters into a handler, in one fixed order.
package chain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
)

// Decorator may wrap the handler of each filter, to watch it run.
type Decorator func(from model.Filter, handler exchange.Handler) exchange.Handler

// Build returns a handler that runs the filters and then last. Decorate may be
// nil.
func Build(filters []model.Filter, env filter.Env, last exchange.Handler, decorate Decorator) (exchange.Handler, error) {
	for _, f := range filters {
		if _, known := position[f.Kind]; !known {
			return nil, fmt.Errorf("this proxy does not know the filter %q; upgrade it", f.Kind)
		}
	}
	ordered := slices.SortedStableFunc(slices.Values(filters), func(a, b model.Filter) int {
		return cmp.Compare(position[a.Kind], position[b.Kind])
	})
	handler := last
	for _, f := range slices.Backward(ordered) {
		config, err := order[position[f.Kind]].decode(f.Config)
		if err == nil {
			handler, err = config.Build(env, handler)
		}
		if err != nil {
			return nil, fmt.Errorf("filter %s: %w", f.Kind, err)
		}
		if decorate != nil {
			handler = decorate(f, handler)
		}
	}
	return handler, nil
}

type kind struct {
	name   string
	decode func(json.RawMessage) (filter.Config, error)
}

func of[C filter.Config]() kind {
	var zero C
	return kind{name: zero.Kind(), decode: func(raw json.RawMessage) (filter.Config, error) {
		var config C
		err := json.Unmarshal(raw, &config)
		return config, err
	}}
}

var position = func() map[string]int {
	positions := make(map[string]int, len(order))
	for i, k := range order {
		positions[k.name] = i
	}
	return positions
}()
