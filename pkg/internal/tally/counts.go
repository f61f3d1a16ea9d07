// Package tally counts requests and their errors by host: a Table in each proxy, and a Ledger in each controller.
//
// Only a name that is configured, or lately was, has counts of its own, so clients cannot make
// either grow. A name outlives its host because the errors that follow a mistaken removal are its own.
package tally

import (
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
)

const (
	// Other stands for every name that has no counts of its own.
	Other = model.CatchAll
	// maxFormer is how many names are kept that no host has any more.
	maxFormer = 4096
)

// Counts are requests, and the errors among them.
type Counts struct {
	// Requests are responses, relayed TLS connections and failed handshakes.
	Requests     uint64 `json:"requests,omitempty"`
	ServerErrors uint64 `json:"serverErrors,omitempty"`
	NotFound     uint64 `json:"notFound,omitempty"`
	TLSFailures  uint64 `json:"tlsFailures,omitempty"`
}

// Plus returns the sum.
func (c Counts) Plus(other Counts) Counts {
	return Counts{c.Requests + other.Requests, c.ServerErrors + other.ServerErrors, c.NotFound + other.NotFound, c.TLSFailures + other.TLSFailures}
}

// Since returns what a total has gained. One that fell was started anew, and is known to have gained nothing.
func (c Counts) Since(earlier Counts) Counts {
	if c.Requests < earlier.Requests || c.ServerErrors < earlier.ServerErrors || c.NotFound < earlier.NotFound || c.TLSFailures < earlier.TLSFailures {
		return Counts{}
	}
	return Counts{c.Requests - earlier.Requests, c.ServerErrors - earlier.ServerErrors, c.NotFound - earlier.NotFound, c.TLSFailures - earlier.TLSFailures}
}

// ByHost has counts by name. A wildcard's name is "*.example.com".
type ByHost map[string]Counts

// Add adds all of other.
func (b ByHost) Add(other ByHost) {
	for name, counts := range other {
		b[name] = b[name].Plus(counts)
	}
}

// namesOf returns those under which a host's requests are counted. What only a pattern matches goes to the host's own.
func namesOf(host *model.Host) []string {
	var names []string
	for _, name := range append([]string{host.Name}, host.Aliases...) {
		switch {
		case strings.Contains(name, " "), strings.HasSuffix(name, ".*"): // nothing that a client could send
		case strings.HasPrefix(name, "."):
			names = append(names, name[1:], "*"+name)
		default:
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
