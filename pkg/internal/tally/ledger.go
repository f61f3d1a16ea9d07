package tally

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Total is all that the proxies of a group have counted for a name.
type Total struct {
	Group string `json:"group,omitempty"`
	Name  string `json:"name"`
	Counts
	// Changed is when the name's host last changed or went away, if that is known.
	Changed time.Time `json:"-"`
}

// Ledger adds up what the proxies of one group report. Its totals do not fall
// when a proxy stops. It is not safe for concurrent use.
type Ledger struct {
	group string
	limit int
	// reports orders the names by when they last had traffic.
	reports uint64
	byName  map[string]*account
}

type account struct {
	Total
	lastReport uint64
}

// NewLedger returns one that forgets the names longest idle when it has more than limit.
func NewLedger(group string, limit int) *Ledger {
	return &Ledger{group: group, limit: limit, byName: map[string]*account{}}
}

func (l *Ledger) account(name string) *account {
	if len(name) > longestName || strings.ContainsFunc(name, needsEscape) {
		name = Other
	}
	if l.byName[name] == nil {
		l.byName[name] = &account{Total: Total{Group: l.group, Name: name}}
	}
	return l.byName[name]
}

// needsEscape keeps a name no longer in JSON than it is.
func needsEscape(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }

// Add takes a proxy's report.
func (l *Ledger) Add(report ByHost) {
	l.reports++
	for name, counts := range report {
		a := l.account(name)
		a.Counts, a.lastReport = a.Plus(counts), l.reports
	}
	l.trim()
}

// MarkChanged takes note that a name's host has changed or gone.
func (l *Ledger) MarkChanged(name string, when time.Time) {
	a := l.account(name)
	a.Changed, a.lastReport = when, l.reports
	l.trim()
}

// trim takes more than it must, so that it seldom has to sort.
func (l *Ledger) trim() {
	if len(l.byName) <= l.limit {
		return
	}
	for _, a := range l.latestFirst()[l.limit*3/4:] {
		delete(l.byName, a.Name)
	}
}

func (l *Ledger) latestFirst() []*account {
	return slices.SortedFunc(maps.Values(l.byName), func(a, b *account) int {
		return cmp.Or(cmp.Compare(b.lastReport, a.lastReport), cmp.Compare(b.Requests, a.Requests))
	})
}

// Totals returns those that are not zero, in no order.
func (l *Ledger) Totals() []Total {
	var totals []Total
	for _, a := range l.byName {
		if a.Requests > 0 {
			totals = append(totals, a.Total)
		}
	}
	return totals
}

// Restore replaces all counts with the group's among those that another replica published, so that readers see them go on.
func (l *Ledger) Restore(totals []Total) {
	for _, a := range l.byName {
		a.Counts = Counts{}
	}
	for _, total := range totals {
		if total.Group == l.group {
			l.account(total.Name).Counts = total.Counts
		}
	}
	l.trim()
}

// Names returns those that had traffic last, for Table.Remember.
func (l *Ledger) Names() []string {
	var names []string
	for _, a := range l.latestFirst() {
		if a.Requests > 0 && len(names) < maxFormer/4 {
			names = append(names, a.Name)
		}
	}
	return names
}
