package tally

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
)

// longestName is that of DNS.
const longestName = 253

// Outcome is how a request ended.
type Outcome int

// The outcomes exclude each other, so that a request costs one atomic addition.
const (
	Answered Outcome = iota
	ServerError
	NotFound
	TLSFailure
	outcomes
)

// OutcomeOf classifies a response.
func OutcomeOf(status int) Outcome {
	switch {
	case status >= http.StatusInternalServerError:
		return ServerError
	case status == http.StatusNotFound:
		return NotFound
	default:
		return Answered
	}
}

type counters [outcomes]atomic.Uint64

func (c *counters) drain() Counts {
	var taken [outcomes]uint64
	var requests uint64
	for outcome := range c {
		if c[outcome].Load() > 0 {
			taken[outcome] = c[outcome].Swap(0)
			requests += taken[outcome]
		}
	}
	return Counts{Requests: requests, ServerErrors: taken[ServerError], NotFound: taken[NotFound], TLSFailures: taken[TLSFailure]}
}

// Table has a proxy's counts since it was last drained. It is safe for concurrent use, and its zero value is empty.
type Table struct {
	// index has a wildcard without its star, so that a request's name needs no copy.
	index router.Claims[*counters]
	other counters

	mu    sync.Mutex
	names register
}

// Count takes no lock and allocates nothing. The name is the client's, in lower
// case, and servedBy is that of the host that took the request, if any did.
func (t *Table) Count(name []byte, servedBy string, outcome Outcome) {
	t.find(name, servedBy)[outcome].Add(1)
}

func (t *Table) find(name []byte, servedBy string) *counters {
	for len(name) > 0 && len(name) <= longestName {
		if found, known := t.index.Get(name); known {
			return found
		}
		dot := bytes.IndexByte(name[1:], '.')
		if dot < 0 {
			break
		}
		name = name[1+dot:]
	}
	if len(servedBy) <= longestName {
		var buffer [longestName]byte
		if found, known := t.index.Get(append(buffer[:0], indexKey(servedBy)...)); known {
			return found
		}
	}
	return &t.other
}

func indexKey(name string) string { return strings.TrimPrefix(name, "*") }

// Hold gives a host's names counts of their own, from the next Publish.
func (t *Table) Hold(host *model.Host) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range namesOf(host) {
		t.names.hold(t.remember(name))
	}
}

func (t *Table) remember(name string) *entry {
	e, fresh := t.names.remember(name)
	if fresh {
		t.index.Put(indexKey(name), router.Owner{}, &e.counts)
	}
	return e
}

// Release undoes Hold. The names are still counted, until many others have been released after them.
func (t *Table) Release(host *model.Host) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range namesOf(host) {
		t.names.release(name)
	}
}

// Remember adds, at once, names that lost their hosts before this proxy started.
func (t *Table) Remember(former []string) {
	defer t.Publish()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range former {
		t.remember(name)
	}
}

// Publish shows the changes to Count.
func (t *Table) Publish() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range t.names.trim() {
		t.index.Delete(indexKey(name), router.Owner{})
	}
	t.index.Publish()
}

// Drain returns the counts since the last call, of the names that have any.
func (t *Table) Drain() ByHost {
	t.mu.Lock()
	defer t.mu.Unlock()
	drained := ByHost{}
	take := func(name string, from *counters) {
		if counts := from.drain(); counts.Requests > 0 {
			drained[name] = drained[name].Plus(counts)
		}
	}
	take(Other, &t.other)
	for name, e := range t.names.byName {
		take(name, &e.counts)
	}
	return drained
}
