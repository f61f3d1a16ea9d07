package chain

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
)

// Decode returns a filter's typed configuration, for showing it to people.
func Decode(f model.Filter) (filter.Config, error) {
	at, known := position[f.Kind]
	if !known {
		return nil, fmt.Errorf("there is no filter %q", f.Kind)
	}
	return order[at].decode(f.Config)
}
