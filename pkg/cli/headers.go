package cli

import (
	"errors"
	"strings"

	"golang.org/x/net/http/httpguts"

	"lintel.dev/lintel/pkg/internal/dataplane"
)

// headers is the value of -H, in the order and the spelling given.
type headers []dataplane.HeaderField

func (*headers) Type() string { return "'NAME: VALUE'" }

// String withholds the headers, which often hold credentials.
func (*headers) String() string { return "" }

func (h *headers) Set(line string) error {
	name, value, found := strings.Cut(line, ":")
	if value = strings.TrimSpace(value); !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return errors.New("write it like 'X-Canary: always'")
	}
	*h = append(*h, dataplane.HeaderField{Name: name, Value: value})
	return nil
}
