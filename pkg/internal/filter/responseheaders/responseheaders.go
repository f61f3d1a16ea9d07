// Package responseheaders edits the header of every response, the proxy's own
// included.
package responseheaders

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
)

// finalMark is a variable that no template can name.
const finalMark = "response header is final"

// Config lists the edits, whose values are expanded once the response is there.
type Config struct {
	Edits []headeredit.Edit `json:"edits,omitempty"`
	// Final keeps the host's and the settings' filters of this kind from editing
	// a response that this one has. It is how a route overrides them: it lists
	// what it inherits first, and its own edits after.
	Final bool `json:"final,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "responseheaders" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	edits := slices.DeleteFunc(slices.Clone(c.Edits), func(edit headeredit.Edit) bool { return Framing(edit.Name) })
	steps, err := headeredit.Compile(edits)
	if err != nil {
		return nil, err
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		next.Serve(x)
		if x.Rerouted() || x.Variable(finalMark) != nil {
			return
		}
		steps.Apply(x, &x.Response.Header)
		if c.Final {
			x.Vars.Set(finalMark, []byte{})
		}
	}), nil
}

// Framing reports whether a header says where a response ends. Those are the
// server's alone, and edits of them are passed over.
func Framing(name string) bool {
	return exchange.EqualFold(name, "Content-Length") || exchange.EqualFold(name, "Transfer-Encoding")
}
